#include "engine/program/definition.h"

#include <algorithm>
#include <cctype>

#include "engine/core/name_map.h"

namespace tensorsift::engine {
namespace {

// What is left out follows the rules in `legacy_names`. The lists are separated by spaces.
struct Compatibility {
  std::string_view name;
  std::string_view legacy_type;
  std::string_view attributes;  // Each is `parameter=legacy`.
  std::string_view slots;       // Likewise.
  std::string_view outputs;
};

constexpr std::string_view kReduced = "keepdim=keep_dim";
constexpr std::string_view kAxis = "dim=axis";
constexpr std::string_view kMomentum = "l2_decay=regularization_coeff";

constexpr Compatibility kCompatibility[] = {
    {"add", "elementwise_add"},
    {"sub", "elementwise_sub"},
    {"mul", "elementwise_mul"},
    {"div", "elementwise_div"},
    {"floor_divide", "elementwise_floordiv"},
    {"remainder", "elementwise_mod"},
    {"pow", "elementwise_pow"},
    {"maximum", "elementwise_max"},
    {"minimum", "elementwise_min"},
    {"eq", "equal"},
    {"ne", "not_equal"},
    {"lt", "less_than"},
    {"le", "less_equal"},
    {"gt", "greater_than"},
    {"ge", "greater_equal"},
    {"clamp", "clip"},
    {"cast", "cast", "dtype=out_dtype"},
    {"full", "fill_constant"},
    {"full_like", "fill_any_like"},
    {"sum", "reduce_sum", kReduced},
    {"mean", "reduce_mean", kReduced},
    {"prod", "reduce_prod", kReduced},
    {"amax", "reduce_max", kReduced},
    {"amin", "reduce_min", kReduced},
    {"any", "reduce_any", kReduced},
    {"all", "reduce_all", kReduced},
    {"argmax", "arg_max", "dim=axis keepdim=keepdims"},
    {"argmin", "arg_min", "dim=axis keepdim=keepdims"},
    {"topk", "top_k_v2", kAxis, "", "Out Indices"},
    {"matmul", "matmul_v2"},
    {"reshape", "reshape2"},
    {"permute", "transpose2", "dims=axis"},
    {"squeeze", "squeeze2", "dim=axes"},
    {"unsqueeze", "unsqueeze2", "dim=axes"},
    {"expand", "expand_v2"},
    {"cat", "concat", kAxis, "tensors=X"},
    {"stack", "stack", kAxis, "tensors=X", "Y"},
    {"nonzero", "where_index", "", "x=Condition"},
    {"setitem", "set_value", "", "x=Input value=ValueTensor"},
    {"dpsgd", "dpsgd", "", "x=Param", "ParamOut"},
    {"exponential", "exponential", "lam=lambda"},
    {"frobenius_norm", "frobenius_norm", kReduced},
    {"pixel_unshuffle", "pixel_unshuffle", "factor=downscale_factor"},
    {"repeat_interleave", "repeat_interleave", "repeats=Repeats", "repeats=RepeatsTensor"},
    {"random_seed", "seed"},
    {"sparse_momentum", "sparse_momentum", kMomentum, "x=Param", "ParamOut VelocityOut"},
    {"sparse_momentum_master", "sparse_momentum_master", kMomentum, "x=Param master=MasterParam",
     "ParamOut VelocityOut MasterParamOut"},
    {"add_n", "sum", "", "tensors=X"},
    {"uniform", "uniform_random"},
    {"unique", "unique", "", "", "Out Index"},
    {"unique_all", "unique_all", "", "", "Out Indices Index Counts"},
    {"uniform_random_batch_size_like", "uniform_random_batch_size_like",
     "input_dim=input_dim_idx output_dim=output_dim_idx", "x=Input"},
};

constexpr std::string_view kReadOnlyMeta[] = {"zeros_like", "ones_like", "full_like",
                                              "uniform_random_batch_size_like"};

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (size_t start = 0; start < text.size(); start += words.back().size() + 1) {
    words.emplace_back(text.substr(start, text.find(' ', start) - start));
  }
  return words;
}

std::string renamed(std::string_view renamings, std::string_view parameter, std::string otherwise) {
  const std::string prefix = std::string(parameter) + '=';
  for (const std::string& word : words_of(renamings)) {
    if (word.starts_with(prefix)) return word.substr(prefix.size());
  }
  return otherwise;
}

std::string camel_case(std::string_view name) {
  std::string text;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = i == 0 || name[i - 1] == '_';
    if (name[i] != '_') text += starts_word ? static_cast<char>(std::toupper(name[i])) : name[i];
  }
  return text;
}

LegacyNames legacy_names(const Compatibility& entry, const Parameter& parameter) {
  const std::string slot = renamed(entry.slots, parameter.name, camel_case(parameter.name));
  std::string attribute = renamed(entry.attributes, parameter.name, std::string(parameter.name));
  if (parameter.kind == ParameterKind::kTensors) return {"", slot, std::move(attribute)};
  if (parameter.kind != ParameterKind::kInts) return {slot, "", std::move(attribute)};
  return {slot + "Tensor", slot + "TensorList", std::move(attribute)};
}

// An in-place variant and a gradient take their names from the operator that they belong to.
Definition define(const Operator& op) {
  std::string_view name = op.name;
  if (name.ends_with('_')) name.remove_suffix(1);
  const std::string_view suffix = name.ends_with("_grad") ? "_grad" : "";
  name.remove_suffix(suffix.size());
  const auto* found = std::ranges::find(kCompatibility, name, &Compatibility::name);
  const Compatibility entry =
      found != std::end(kCompatibility) ? *found : Compatibility{name, name};

  Definition definition{.op = &op,
                        .legacy_type = std::string(entry.legacy_type) + std::string(suffix),
                        .output_slots = words_of(suffix.empty() ? entry.outputs : ""),
                        .reads_only_meta = std::ranges::count(kReadOnlyMeta, op.name) > 0,
                        .declares_raw = op.name == "randint",
                        .takes_selected_rows = op.name == "add_n" || op.name == "share_data"};
  for (const Parameter& parameter : op.parameters) {
    definition.inputs.push_back(legacy_names(entry, parameter));
  }
  for (size_t i = definition.output_slots.size(); i < op.result_count; ++i) {
    definition.output_slots.push_back(i == 0 ? "Out" : "Out" + std::to_string(i));
  }
  return definition;
}

}  // namespace

size_t Definition::position_of(std::string_view parameter) const {
  return std::ranges::find(op->parameters, parameter, &Parameter::name) - op->parameters.begin();
}

const Definition& definition_of(const Operator& op) {
  static const auto definitions = [] {
    std::vector<Definition> all;
    for (const Operator& row : operators()) all.push_back(define(row));
    return all;
  }();
  return definitions.at(&op - operators().data());
}

const Definition& definition_of(std::string_view name) {
  return definition_of(find_operator(name));
}

const Variants& variants_of(std::string_view legacy_type) {
  static const auto by_type = [] {
    NameMap<Variants> index;
    for (const Operator& op : operators()) {
      const Definition& definition = definition_of(op);
      Variants& variants = index[definition.legacy_type];
      (op.mutation == Mutation::kNone ? variants.functional : variants.in_place) = &definition;
    }
    return index;
  }();
  const auto found = by_type.find(legacy_type);
  if (found == by_type.end()) {
    fail(ErrorKind::kRuntime, "no legacy operator named '" + std::string(legacy_type) + "'");
  }
  return found->second;
}

bool is_mutable_attribute(const Parameter& parameter, const Argument& argument) {
  using enum ParameterKind;
  if (std::holds_alternative<None>(argument)) return false;
  return parameter.is_mutable || parameter.kind == kOperand || parameter.kind == kScalar ||
         parameter.kind == kInts;
}

bool may_fail(const Operator& op, Arguments placeholders) {
  return !all_static(placeholders) || op.has_tensor_attribute(placeholders) ||
         (op.fails_on_data != nullptr && op.fails_on_data(placeholders));
}

}  // namespace tensorsift::engine
