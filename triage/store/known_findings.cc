#include "triage/store/known_findings.h"

#include <absl/strings/str_replace.h>
#include <toml++/toml.h>

#include <algorithm>

#include "base/user_error.h"
#include "reference/language/case_json.h"
#include "targets/snippet_file.h"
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

void read_field(KnownEntry& entry, const std::string& key, const toml::node& value) try {
  if (key == "id") {
    entry.id = text_of(value, key);
  } else if (key == "stage" || key == "title") {
    (key == "stage" ? entry.stage : entry.title) = text_of(value, key);
  } else if (key == "case") {
    entry.test_case = parse_case(text_of(value, key));
  } else if (key == "options") {
    if (!value.is_table()) throw UserError("`options` needs a table, as { fullgraph = \"true\" }");
    for (const auto& [name, setting] : *value.as_table())
      entry.options[std::string(name)] = text_of(setting, key);
  } else if (key == "device") {
    entry.limits.device = text_of(value, key);
    if (entry.limits.device != "cpu" && entry.limits.device != "cuda")
      throw UserError(R"(`device` is "cpu" or "cuda")");
  } else if (key == "versions") {
    const toml::array ranges =
        value.is_array() ? *value.as_array() : toml::array{text_of(value, key)};
    if (ranges.empty() || !ranges.is_homogeneous<std::string>())
      throw UserError("`versions` needs a range in quotes, or a list of them");
    for (const toml::node& range : ranges)
      is_in_range("", entry.limits.versions.emplace_back(text_of(range, key)));
  } else if (key == "version" || key == "devices") {
    // Other keys are the user's own, but passing over these would lift a limit.
    throw UserError("an entry is limited by `versions` and `device`, not by `" + key + "`");
  }
} catch (const UserError& error) {
  throw Flaw{value.source().begin, error.what()};
}

KnownFindings entries_of(const toml::table& file) {
  const int version = file["version"].value_or(0);
  if (version > kKnownFindingsVersion) {
    throw Flaw{file.get("version")->source().begin,
               "format version " + std::to_string(version) + " is from a later tensorsift"};
  }
  if (version != kKnownFindingsVersion) throw Flaw{file.source().begin, "`version = 1` is needed"};
  KnownFindings known;
  const toml::node* entries = file.get("finding");
  if (entries == nullptr) return known;
  if (!entries->is_array_of_tables())
    throw Flaw{entries->source().begin, "each entry starts with [[finding]]"};
  for (const toml::node& table : *entries->as_array()) {
    KnownEntry& entry = known.emplace_back();
    if (!(*table.as_table())["id"].is_string())
      throw Flaw{table.source().begin, "the finding needs an `id`, in quotes"};
    for (const auto& [key, value] : *table.as_table()) read_field(entry, std::string(key), value);
  }
  return known;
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
  return std::ranges::any_of(known, [&](const KnownEntry& entry) {
    return (entry.id == finding.id || (!is_on_cpu && entry.id == id_of(on_cpu))) &&
           entry.limits.allow(version, is_on_cpu ? "cpu" : "cuda");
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
           return listed != nullptr && listed->cause() == finding.cause();
         });
}

// One line. JSON's escapes are TOML's too, and it mends text that is not UTF-8.
std::string field(const std::string& key, const Json& value) {
  const std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  return key + " = " + absl::StrReplaceAll(text, {{"\x7f", "\\u007f"}}) + "\n";
}

std::string entry_text(const Finding& finding, const CampaignStore& store,
                       const KnownLimits& limits) {
  std::string text = "\n[[finding]]\n" + field("id", finding.id) +
                     field("stage", Path(finding.stage).filename()) + field("title", finding.title);
  if (const auto& versions = limits.versions; !versions.empty())
    text += field("versions", versions.size() == 1 ? Json(versions[0]) : Json(versions));
  if (!limits.device.empty()) text += field("device", limits.device);
  if (finding.is_script) return text;
  for (const auto& [name, value] : options_of(finding, store))
    text += field("options." + Json(name).dump(), value);
  const std::string stored = to_json(store.stored_case(finding)).dump();
  const bool needs_escapes = stored.find('\'') != std::string::npos;
  return text + (needs_escapes ? field("case", stored) : "case = '" + stored + "'\n");
}

}  // namespace

bool KnownLimits::allow(const std::string& version, const std::string& used_device) const {
  const auto holds = [&](const std::string& range) {
    return is_in_range(version_in(version), range);
  };
  return (device.empty() || device == used_device) &&
         (versions.empty() || std::ranges::any_of(versions, holds));
}

AdapterOptions options_of(const Finding& finding, const CampaignStore& store) {
  const Path reproducer = store.folder() / finding.reproducer();
  if (!std::filesystem::exists(reproducer)) return {};
  AdapterOptions options = read_header(reproducer).options;
  // A case that asks for this itself gets it in any run.
  if (!finding.is_script && store.stored_case(finding).dynamic) options.erase("dynamic");
  return options;
}

KnownFindings read_known_findings(const Path& path) {
  return path.empty() ? KnownFindings{} : parse_known_findings(read_text(path), path);
}

bool is_accepted(const Finding& finding, const CampaignStore& store, const KnownFindings& known,
                 const std::string& version) {
  return is_listed(finding, known, version) ||
         std::ranges::any_of(store.findings(), [&](const Finding& other) {
           return other.cause() == finding.cause() && other.fails_reliably() &&
                  is_listed(other, known, version);
         });
}

void apply_known(CampaignStore& store, const KnownFindings& known) {
  for (Finding finding : std::vector(store.findings())) {
    if (finding.state != FindingState::kNew && finding.state != FindingState::kKnown) continue;
    if (is_known_by_baseline(finding, store)) continue;
    const FindingState state = is_accepted(finding, store, known, version_of(finding, store))
                                   ? FindingState::kKnown
                                   : FindingState::kNew;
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
    const bool is_there = std::ranges::any_of(known, [&](const KnownEntry& entry) {
      return entry.id == finding.id && entry.limits.versions == limits.versions &&
             entry.limits.device == limits.device;
    });
    if (!finding.fails_the_run() || is_there ||
        is_listed(finding, known, version_of(finding, store)))
      continue;
    append(entry_text(finding, store, limits));
    ++added;
  }
  // A file with `finding = [...]` cannot be appended to, and must not be left broken.
  parse_known_findings(text, path);
  if (text != before) write_file(path, text);
  return added;
}

}  // namespace tensorsift
