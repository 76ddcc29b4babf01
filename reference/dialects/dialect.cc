#include "reference/dialects/dialect.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/advice.h"
#include "base/user_error.h"
#include "reference/dialect_files.h"

namespace tensorsift {
namespace {

using Json = nlohmann::json;

template <typename Enum, typename Names>
Enum choice(const Names& names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  if (found == std::end(names))
    throw UserError("unknown word '" + std::string(word) + "'" + advice_on(word, names_of(names)));
  return static_cast<Enum>(found - std::begin(names));
}

template <typename Enum>
Enum choice(std::initializer_list<std::string_view> names, std::string_view word) {
  return choice<Enum, std::initializer_list<std::string_view>>(names, word);
}

std::vector<std::string> words(const Json& text) {
  return absl::StrSplit(text.get<std::string>(), absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

// A misspelt key would leave the default in force, and the judge would blame the framework.
void require_known_keys(const Json& table, const char* keys) {
  const std::vector<std::string> known = words(keys);
  for (const auto& entry : table.items()) {
    if (std::ranges::count(known, entry.key()) == 0)
      throw UserError("unknown key '" + entry.key() + "'" + advice_on(entry.key(), known));
  }
}

DType dtype_from(const std::string& name) {
  const auto dtype = dtype_named(name);
  if (!dtype)
    throw UserError("unknown dtype '" + name + "'" +
                    advice_on(name, names_of(kAllDTypes, [](DType d) { return name_of(d); })));
  return *dtype;
}

DTypeSet dtypes_from(const Json& text) {
  const std::map<std::string, DTypeSet> groups = {
      {"integers", kIntegers}, {"floats", kFloats}, {"complexes", kComplexes}};
  DTypeSet set;
  for (const std::string& word : words(text)) {
    set = set | (groups.contains(word) ? groups.at(word) : DTypeSet{dtype_from(word)});
  }
  return set;
}

Features features_from(const Json& text) {
  Features features;
  for (const std::string& word : words(text)) features.add(choice<Feature>(kFeatureNames, word));
  // Whoever has or lacks writes has or lacks all kinds of them.
  if (features.has(Feature::kMutation)) features.add(Feature::kInPlaceOperators);
  return features;
}

std::array<DType, 6> floats_from(const Json& text) {
  const std::vector<std::string> names = words(text);
  if (names.size() != 6) throw UserError("float_of needs one dtype per integral type");
  std::array<DType, 6> floats{};
  std::ranges::transform(names, floats.begin(), dtype_from);
  return floats;
}

const Operator& operator_from(const std::string& name) {
  const Operator* row = find_operator(name);
  if (row == nullptr)
    throw UserError("unknown operator '" + name + "'" +
                    advice_on(name, names_of(all_operators(), &Operator::name), "tensorsift ops"));
  return *row;
}

Json builtin_description(const std::string& name) {
  const auto* file = std::ranges::find(kDialectFiles, name, &DialectFile::name);
  if (file == std::end(kDialectFiles))
    throw UserError("there is no dialect '" + name + "'" +
                    advice_on(name, builtin_dialect_names()));
  std::stringstream json;
  json << toml::json_formatter(toml::parse(file->text));
  return Json::parse(json);
}

// Settings replace those of the dialect extended; operator groups apply after its groups.
Json resolved(const Json& description) {
  Json own = description.is_string() ? builtin_description(description) : description;
  if (!own.contains("extends")) return own;
  Json base = resolved(own["extends"]);
  for (const Json& group : own.value("operators", Json::array()))
    base["operators"].push_back(group);
  own.erase("operators");
  base.merge_patch(own);
  return base;
}

void apply_group(const Json& group, const std::string& spelt_name, Support& support) {
  for (size_t form = 0; form < kFormNames.size(); ++form) {
    const auto templates = group.find(kFormNames[form]);
    if (templates == group.end()) continue;
    support.spellings[form].clear();
    for (const Json& text : *templates) {
      support.spellings[form].push_back(
          absl::StrReplaceAll(text.get<std::string>(), {{"{name}", spelt_name}}));
    }
  }
  if (group.contains("dtypes")) support.dtypes = support.dtypes & dtypes_from(group["dtypes"]);
  if (group.contains("float_of")) support.float_of = floats_from(group["float_of"]);
  if (group.contains("result")) {
    support.result =
        choice<Result>({"same", "float", "widened", "component", "bool", "index", "bool_or_uint8"},
                       group["result"].get<std::string>());
  }
  support.accuracy.ulps = group.value<double>("ulps", support.accuracy.ulps);
  support.accuracy.absolute = group.value<double>("absolute", support.accuracy.absolute);
  support.mixes_dtypes = group.value("mixes_dtypes", support.mixes_dtypes);
  support.takes_scalars = group.value("takes_scalars", support.takes_scalars);
  support.update_in_place = group.value("update_in_place", support.update_in_place);
  Accuracy& accuracy = support.accuracy;
  accuracy.ulps_per_log = group.value<double>("ulps_per_log", accuracy.ulps_per_log);
  accuracy.longest_chain = group.value<double>("longest_chain", accuracy.longest_chain);
  accuracy.divides_scalars_exactly =
      group.value("divides_scalars_exactly", accuracy.divides_scalars_exactly);
  accuracy.keeps_scalars_wide = group.value("keeps_scalars_wide", accuracy.keeps_scalars_wide);
  accuracy.flushes_bfloat16 = group.value("flushes_bfloat16", accuracy.flushes_bfloat16);
  if (group.contains("gradient_at_ties")) {
    accuracy.at_ties =
        choice<AtTies>({"any", "even", "none"}, group["gradient_at_ties"].get<std::string>());
  }
  support.uses_tf32 = group.value("uses_tf32", support.uses_tf32);
  support.extra_ulps = group.value<double>("extra_ulps", support.extra_ulps);
  support.fixed_flags = group.value("fixed_flags", support.fixed_flags);
}

// Python would take an unknown hole for a set of an undefined name, and eager's error for a
// refusal.
void require_known_holes(const std::string& spelling, const std::string& owner,
                         const std::vector<std::string>& known) {
  static const RE2 hole(R"(\{([A-Za-z_]\w*)\})");
  re2::StringPiece rest(spelling);
  for (std::string name; RE2::FindAndConsume(&rest, hole, &name);) {
    if (std::ranges::count(known, name) == 0) {
      throw UserError(absl::StrCat("unknown placeholder {", name, "} in the spelling '", spelling,
                                   "' of ", owner, advice_on(name, known)));
    }
  }
}

void require_known_holes(const Operator& row, const Support& support) {
  for (size_t form = 0; form < kFormNames.size(); ++form) {
    std::vector<std::string> known = names_of(row.parameters, &Parameter::name);
    if (static_cast<Form>(form) == Form::kOut) known.emplace_back("out");
    for (const std::string& spelling : support.spellings[form])
      require_known_holes(spelling, row.name, known);
  }
}

void require_known_holes(const std::map<std::string, std::string>& literals) {
  const std::map<std::string, const char*> holes = {{"dtype", "name"},
                                                    {"tensor", "data dtype name shape"},
                                                    {"full", "value dtype name shape"},
                                                    {"with_gradient", "tensor"}};
  for (const auto& [key, spelling] : literals) {
    for (const auto& [start, known] : holes) {
      if (key.starts_with(start)) require_known_holes(spelling, key, words(known));
    }
  }
}

void read_operators(const Json& json, Dialect& dialect) {
  const std::array<DType, 6> float_of = floats_from(json.at("promotion").at("float_of"));
  for (const Json& group : json.at("operators")) {
    require_known_keys(
        group,
        "names absent function method operator inplace out dtypes float_of result ulps absolute "
        "mixes_dtypes takes_scalars update_in_place uses_tf32 extra_ulps fixed_flags "
        "ulps_per_log longest_chain divides_scalars_exactly keeps_scalars_wide flushes_bfloat16 "
        "gradient_at_ties");
    for (const std::string& word : words(group.at("names"))) {
      const std::pair<std::string, std::string> names = absl::StrSplit(word, ':');
      const Operator& row = operator_from(names.first);
      if (group.value("absent", false)) {
        dialect.operators.erase(&row);
        continue;
      }
      const Support defaults = {.dtypes = row.accepts & dialect.dtypes,
                                .result = row.result,
                                .accuracy = row.accuracy,
                                .float_of = float_of,
                                .update_in_place = json.value("update_in_place", false)};
      apply_group(group, names.second.empty() ? names.first : names.second,
                  dialect.operators.try_emplace(&row, defaults).first->second);
    }
  }
  for (const auto& [row, support] : dialect.operators) require_known_holes(*row, support);
}

Promotion promotion_from(const Json& json) {
  require_known_keys(json,
                     "mixed weak_zero_dim weak_numpy_scalars scalars_raise_category "
                     "float16_has_complex default_float float_of");
  return {.mixed = choice<Promotion::Mixed>({"higher_category", "hold_both", "floats_only", "none"},
                                            json.at("mixed").get<std::string>()),
          .weak_zero_dim = json.at("weak_zero_dim"),
          .weak_numpy_scalars = json.at("weak_numpy_scalars"),
          .scalars_raise_category = json.at("scalars_raise_category"),
          .float16_has_complex = json.at("float16_has_complex"),
          .default_float = dtype_from(json.at("default_float"))};
}

Attribute attribute_from(const Json& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text.get<std::string>(), ' ');
  const auto access = choice<Attribute::Access>({"property", "method", "absent"}, parts.first);
  if (access == Attribute::Access::kAbsent) return {access};
  return {access, choice<Attribute::Meaning>({"shape", "rank", "count", "count_tensor", "dtype",
                                              "reversed", "swapped", "item"},
                                             parts.second)};
}

}  // namespace

const Support* Dialect::support(const Operator& row) const {
  const auto found = operators.find(&row);
  return found == operators.end() ? nullptr : &found->second;
}

bool Dialect::updates_in_place(const Operator& row) const {
  return support(row) != nullptr && support(row)->update_in_place;
}

Features Dialect::features_of(const std::string& stage) const {
  Features result = features;
  const auto lacks = stage_lacks.find(stage.substr(0, stage.find('@')));
  if (lacks != stage_lacks.end()) result.remove(lacks->second);
  return result;
}

std::string Dialect::spell(DType dtype) const {
  const auto own = literals.find("dtype_" + std::string(name_of(dtype)));
  if (own != literals.end()) return own->second;
  return absl::StrReplaceAll(literals.at("dtype"), {{"{name}", std::string(name_of(dtype))}});
}

Dialect make_dialect(const Json& description) try {
  const Json json = resolved(description);
  require_known_keys(
      json,
      "extends name dtypes features promotion shape_is_list flushes_denormals folds_constants "
      "zero_dim_results_are_scalars reads_before_writing refuses_ndarray_operands "
      "refuses_signed_updates scalars_may_be_arrays refusal_classes refusal_messages "
      "internal_errors documented_limits imports literals stage_lacks attributes operators "
      "update_in_place grammar checks_indices");
  Dialect dialect{
      .name = json.at("name"),
      .dtypes = dtypes_from(json.at("dtypes")),
      .features = features_from(json.at("features")),
      .promotion = promotion_from(json.at("promotion")),
      .shape_is_list = json.value("shape_is_list", false),
      .flushes_denormals = json.value("flushes_denormals", false),
      .checks_indices = json.value("checks_indices", false),
      .folds_constants = json.value("folds_constants", false),
      .zero_dim_results_are_scalars = json.value("zero_dim_results_are_scalars", false),
      .reads_before_writing = json.value("reads_before_writing", false),
      .refuses_ndarray_operands = json.value("refuses_ndarray_operands", false),
      .refuses_signed_updates = json.value("refuses_signed_updates", false),
      .scalars_may_be_arrays = json.value("scalars_may_be_arrays", false),
      .refusal_classes = words(json.value("refusal_classes", "")),
      .refusal_messages = json.value("refusal_messages", std::vector<std::string>{}),
      .internal_errors = json.value("internal_errors", std::vector<std::string>{}),
      .documented_limits = json.value("documented_limits", std::vector<std::string>{}),
      .grammar = json.value("grammar", ""),
      .imports = json.at("imports"),
      .literals = json.at("literals"),
  };
  const Json stage_lacks = json.value("stage_lacks", Json::object());
  for (const auto& entry : stage_lacks.items()) {
    dialect.stage_lacks[entry.key()] = features_from(entry.value());
  }
  for (const auto& entry : json.at("attributes").items()) {
    if (entry.value() != "unpromised")
      dialect.attributes[entry.key()] = attribute_from(entry.value());
  }
  require_known_holes(dialect.literals);
  read_operators(json, dialect);
  return dialect;
} catch (const std::exception& error) {
  throw UserError(std::string("the dialect is not valid: ") + error.what());
}

std::vector<std::string> builtin_dialect_names() {
  std::vector<std::string> names;
  for (const DialectFile& file : kDialectFiles) names.emplace_back(file.name);
  return names;
}

const Dialect& builtin_dialect(const std::string& name) {
  static std::map<std::string, Dialect> loaded;
  const auto found = loaded.find(name);
  return found != loaded.end() ? found->second : loaded[name] = make_dialect(name);
}

}  // namespace tensorsift
