#include "triage/store/known_findings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <toml++/toml.h>

#include <algorithm>

#include "base/user_error.h"
#include "reference/language/case_json.h"
#include "targets/snippet_file.h"
#include "triage/identity/traits.h"
#include "triage/store/version_range.h"

namespace tensorsift {
namespace {

constexpr int kKnownFindingsVersion = 1;
constexpr const char* kHeading =
    "# Findings that do not fail `tensorsift fuzz --known`. Comments stay where you put them.\n"
    "# To limit an entry, add `versions = \"<2.15\"` or `device = \"cuda\"` to it.\n"
    "version = 1\n";

// What is wrong, and where in the file.
struct Flaw {
  toml::source_position where;
  std::string what;
};

std::string text_of(const toml::node& node, const std::string& key) {
  if (!node.is_string()) throw Flaw{node.source().begin, "`" + key + "` needs text in quotes"};
  return node.as_string()->get();
}

// Any other key is the user's own.
void read_limit(KnownLimits& limits, const std::string& key, const toml::node& value) {
  if (key == "device") {
    limits.device = text_of(value, key);
    if (limits.device != "cpu" && limits.device != "cuda")
      throw UserError(R"(`device` is "cpu" or "cuda")");
  } else if (key == "versions") {
    const toml::array ranges =
        value.is_array() ? *value.as_array() : toml::array{text_of(value, key)};
    if (ranges.empty() || !ranges.is_homogeneous<std::string>())
      throw UserError("`versions` needs a range in quotes, or a list of them");
    for (const toml::node& range : ranges)
      is_in_range("", limits.versions.emplace_back(text_of(range, key)));
  } else if (key == "version" || key == "devices") {
    // Passing over these would lift a limit.
    throw UserError("an entry is limited by `versions` and `device`, not by `" + key + "`");
  }
}

void read_field(KnownEntry& entry, const std::string& key, const toml::node& value) {
  if (key == "id") {
    entry.id = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text_of(value, key)));
    if (!is_id(entry.id))
      throw UserError("'" + entry.id + "' is not the id of a finding, such as \"f24ee342\"");
  } else if (key == "stage" || key == "title") {
    (key == "stage" ? entry.stage : entry.title) = text_of(value, key);
  } else if (key == "case") {
    entry.test_case = parse_case(text_of(value, key));
  } else if (key == "conditions" && value.is_array()) {
    entry.conditions.emplace();
    for (const toml::node& condition : *value.as_array())
      entry.conditions->insert(text_of(condition, key));
  } else if (key == "options") {
    if (!value.is_table()) throw UserError("`options` needs a table, as { fullgraph = \"true\" }");
    for (const auto& [name, setting] : *value.as_table())
      entry.options[std::string(name)] = text_of(setting, key);
  } else {
    read_limit(entry.limits, key, value);
  }
}

void read_field(KnownOperators& ran, const std::string& key, const toml::node& value) {
  if (key == "stage") {
    ran.stage = text_of(value, key);
  } else if (key == "operators") {
    if (!value.is_table()) throw UserError("`operators` needs a table, as { sin = \"float32\" }");
    for (const auto& [name, dtypes] : *value.as_table()) {
      const std::string list = text_of(dtypes, std::string(name));
      for (const std::string& dtype :
           std::vector<std::string>(absl::StrSplit(list, ' ', absl::SkipEmpty()))) {
        if (!dtype_named(dtype)) throw Flaw{dtypes.source().begin, "unknown dtype '" + dtype + "'"};
        ran.operators[std::string(name)].insert(dtype);
      }
    }
  } else {
    read_limit(ran.limits, key, value);
  }
}

// The tables that start with [[name]].
template <typename Item>
std::vector<Item> read_tables(const toml::table& file, const std::string& name,
                              const std::string& needed_key) {
  std::vector<Item> items;
  const toml::node* tables = file.get(name);
  if (tables == nullptr) return items;
  if (!tables->is_array_of_tables())
    throw Flaw{tables->source().begin, "each entry starts with [[" + name + "]]"};
  for (const toml::node& table : *tables->as_array()) {
    if (!(*table.as_table())[needed_key].is_string())
      throw Flaw{table.source().begin, "the entry needs `" + needed_key + "`, in quotes"};
    Item& item = items.emplace_back();
    for (const auto& [key, value] : *table.as_table()) {
      try {
        read_field(item, std::string(key), value);
      } catch (const UserError& error) {
        throw Flaw{value.source().begin, error.what()};
      }
    }
  }
  return items;
}

// Such a table would be passed over as the user's own, and its findings would fail the run.
void refuse_misnamed_entries(const toml::table& file) {
  for (const auto& [key, value] : file) {
    const toml::node* table = value.is_array_of_tables() ? value.as_array()->get(0) : &value;
    if (key != "finding" && table->is_table() && is_id((*table->as_table())["id"].value_or(""))) {
      throw Flaw{table->source().begin,
                 "each entry starts with [[finding]], not with `" + std::string(key) + "`"};
    }
  }
}

KnownFindings entries_of(const toml::table& file) {
  if (file.empty()) return {};
  const int version = file["version"].value_or(0);
  if (version > kKnownFindingsVersion) {
    throw Flaw{file.get("version")->source().begin,
               "format version " + std::to_string(version) + " is from a later tensorsift"};
  }
  if (version != kKnownFindingsVersion)
    throw Flaw{file.source().begin, "`version = 1` is needed, without quotes"};
  refuse_misnamed_entries(file);
  return {read_tables<KnownEntry>(file, "finding", "id"),
          read_tables<KnownOperators>(file, "ran", "stage")};
}

KnownFindings parse_known_findings(const std::string& text, const Path& path) {
  const auto problem = [&path](const toml::source_position& where, std::string_view what) {
    return UserError(path.string() + ", line " + std::to_string(where.line) + ": " +
                     std::string(what));
  };
  try {
    return entries_of(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw problem(error.source().begin, error.description());
  } catch (const Flaw& flaw) {
    throw problem(flaw.where, flaw.what);
  }
}

bool has_only_comments(const std::string& text) try {
  return toml::parse(text).empty();
} catch (const toml::parse_error&) {
  return false;
}

bool is_listed(const Finding& finding, const KnownFindings& known, const std::string& version) {
  const std::string on_cpu = absl::StrReplaceAll(finding.signature, {{"@cuda", ""}});
  const bool is_on_cpu = on_cpu == finding.signature;
  const std::string stem = id_of(finding.signature);
  const std::string stem_on_cpu = id_of(on_cpu);
  const std::string long_id = finding.long_id();
  return std::ranges::any_of(known.entries, [&](const KnownEntry& entry) {
    const bool is_named = entry.conditions && finding.conditions
                              ? (entry.id.starts_with(stem) || entry.id.starts_with(stem_on_cpu)) &&
                                    implies(*finding.conditions, *entry.conditions)
                              : entry.id == finding.id || entry.id == long_id ||
                                    (!is_on_cpu && entry.id == stem_on_cpu);
    return is_named && entry.limits.allow(version, is_on_cpu ? "cpu" : "cuda");
  });
}

// That of the framework in which the finding last failed.
std::string version_of(const Finding& finding, const CampaignStore& store) {
  const RunRecord* run = store.find_run(finding.last_run);
  return run != nullptr ? run->version : "";
}

// A run with a baseline makes known what is no regression, whatever its file lists.
bool is_known_by_baseline(const Finding& finding, const CampaignStore& store) {
  const RunRecord* run = store.find_run(finding.checked_in);
  return finding.state == FindingState::kKnown && run != nullptr &&
         run->extra.contains("baseline") &&
         std::ranges::none_of(run->known, [&](const KnownVerdict& verdict) {
           const Finding* listed = store.find(verdict.id);
           return listed != nullptr && (listed->id == finding.id || covers(*listed, finding));
         });
}

// One line. JSON's escapes are TOML's too, and it mends text that is not UTF-8.
std::string field(const std::string& key, const Json& value) {
  const std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  return key + " = " + absl::StrReplaceAll(text, {{"\x7f", "\\u007f"}}) + "\n";
}

std::string limits_text(const KnownLimits& limits) {
  std::string text;
  if (const auto& versions = limits.versions; !versions.empty())
    text += field("versions", versions.size() == 1 ? Json(versions[0]) : Json(versions));
  return limits.device.empty() ? text : text + field("device", limits.device);
}

// What ran in the latest campaign on each stage, and is not in `known` yet.
std::string ran_text(const CampaignStore& store, const KnownFindings& known,
                     const KnownLimits& limits) {
  std::map<std::string, const RunRecord*> latest;
  for (const RunRecord& run : store.runs()) {
    if (!run.extra.contains(kRanField)) continue;
    const RunRecord*& other = latest[run.extra[kRanField].at("stage")];
    if (other == nullptr || other->started < run.started) other = &run;
  }
  std::string text;
  for (const auto& [stage, last] : latest) {
    if (!limits.allow(last->version, device_of(stage))) continue;
    DTypesByOperator listed = operators_that_ran(known, stage, last->version);
    DTypesByOperator added;
    OperatorCounts counts;
    for (const RunRecord& run : store.runs()) {
      if (run.version == last->version) add_counts(run.operators, counts);
    }
    // Shards, and earlier runs of the same build, each met other operators.
    for (const RunRecord& run : store.runs()) {
      if (!run.extra.contains(kRanField) || run.version != last->version) continue;
      const auto ran = run.extra[kRanField].get<RanOperators>();
      for (const auto& [name, dtypes] : ran.stage == stage ? ran.operators : DTypesByOperator{}) {
        for (const std::string& dtype : dtypes) {
          if (!listed[name].contains(dtype) && counts[name][dtype].refused == 0)
            added[name].insert(dtype);
        }
      }
    }
    if (!added.empty()) text += "\n[[ran]]\n" + field("stage", stage) + limits_text(limits);
    for (const auto& [name, dtypes] : added)
      text += field("operators." + Json(name).dump(), absl::StrJoin(dtypes, " "));
  }
  return text;
}

std::string entry_text(const Finding& finding, const CampaignStore& store,
                       const KnownLimits& limits) {
  std::string text = "\n[[finding]]\n" + field("id", finding.id) +
                     field("stage", Path(finding.stage).filename()) +
                     field("title", finding.title) + limits_text(limits);
  if (finding.is_script) return text;
  if (finding.conditions) text += field("conditions", *finding.conditions);
  for (const auto& [name, value] : options_of(finding, store))
    text += field("options." + Json(name).dump(), value);
  const std::string stored = to_json(store.stored_case(finding)).dump();
  const bool needs_escapes = stored.find('\'') != std::string::npos;
  return text + (needs_escapes ? field("case", stored) : "case = '" + stored + "'\n");
}

}  // namespace

Conditions KnownEntry::least_conditions() const {
  return conditions ? *conditions : test_case ? extreme_values_of(*test_case) : Conditions{};
}

bool KnownLimits::allow(const std::string& version, const std::string& used_device) const {
  const auto holds = [&](const std::string& range) {
    return is_in_range(version_in(version), range);
  };
  return (device.empty() || device == used_device) &&
         (versions.empty() || std::ranges::any_of(versions, holds));
}

DTypesByOperator operators_that_ran(const KnownFindings& known, const std::string& stage,
                                    const std::string& version) {
  DTypesByOperator all;
  for (const KnownOperators& ran : known.ran) {
    if (ran.stage != stage || !ran.limits.allow(version, device_of(stage))) continue;
    for (const auto& [name, dtypes] : ran.operators) all[name].insert(dtypes.begin(), dtypes.end());
  }
  return all;
}

AdapterOptions options_of(const Finding& finding, const CampaignStore& store) {
  const Path reproducer = store.folder() / finding.reproducer();
  if (!std::filesystem::exists(reproducer)) return {};
  AdapterOptions options = read_header(reproducer).options;
  // A case that asks for this itself gets it in any run.
  const Case stored = finding.is_script ? Case{} : store.stored_case(finding);
  if (stored.dynamic) options.erase("dynamic");
  for (const auto& [key, value] : stored.options) options.erase(key);
  return options;
}

KnownFindings read_known_findings(const Path& path) {
  return path.empty() ? KnownFindings{} : parse_known_findings(read_text(path), path);
}

bool is_accepted(const Finding& finding, const CampaignStore& store, const KnownFindings& known,
                 const std::string& version) {
  return is_listed(finding, known, version) ||
         std::ranges::any_of(store.findings(), [&](const Finding& other) {
           return other.still_fails() && covers(other, finding) && is_listed(other, known, version);
         });
}

void apply_known(CampaignStore& store, const KnownFindings& known) {
  for (Finding finding : std::vector(store.findings())) {
    if (!finding.depends_on_known()) continue;
    if (is_known_by_baseline(finding, store)) continue;
    const FindingState state = is_accepted(finding, store, known, version_of(finding, store))
                                   ? FindingState::kKnown
                                   : finding.unaccepted_state();
    if (std::exchange(finding.state, state) != state) store.save(finding);
  }
}

int accept_findings(const Path& path, const CampaignStore& store, const KnownLimits& limits) {
  for (const std::string& range : limits.versions) is_in_range("", range);
  const std::string before = std::filesystem::exists(path) ? read_text(path) : "";
  std::string text = before;
  const bool has_crlf = text.find("\r\n") != std::string::npos;
  const auto append = [&](std::string lines) {
    if (!text.empty() && !text.ends_with('\n')) lines.insert(0, "\n");
    text += has_crlf ? absl::StrReplaceAll(lines, {{"\n", "\r\n"}}) : lines;
  };
  if (has_only_comments(text)) append(kHeading);
  const KnownFindings known = parse_known_findings(text, path);
  int added = 0;
  for (const Finding& finding : store.findings()) {
    const Conditions own = finding.conditions.value_or(Conditions{});
    const bool is_there = std::ranges::any_of(known.entries, [&](const KnownEntry& entry) {
      return entry.id == finding.id && entry.conditions.value_or(own) == own &&
             entry.limits.versions == limits.versions && entry.limits.device == limits.device;
    });
    if (!finding.fails_the_run() || is_there ||
        is_listed(finding, known, version_of(finding, store)))
      continue;
    append(entry_text(finding, store, limits));
    ++added;
  }
  if (const std::string ran = ran_text(store, known, limits); !ran.empty()) append(ran);
  // A file with `finding = [...]` cannot be appended to, and must not be left broken.
  parse_known_findings(text, path);
  if (text != before) write_file(path, text);
  return added;
}

}  // namespace tensorsift
