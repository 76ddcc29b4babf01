// report.html: the store as JSON, in a page whose script lays it out.
#include <absl/strings/str_replace.h>

#include "triage/report/finding_details.h"
#include "triage/report/page_files.h"
#include "triage/report/report.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

constexpr size_t kLongestFile = 100000;

// A file that is lost or damaged costs its own part of the page, and no more.
void add_files(Json& entry, const Path& reproducer) {
  const auto read = [&entry](const Path& path, bool is_optional) -> std::string {
    try {
      return is_optional && !std::filesystem::exists(path) ? "" : read_file(path);
    } catch (const std::runtime_error& error) {
      entry["problems"].push_back(error.what());
      return "";
    }
  };
  const Path home = reproducer.parent_path();
  entry["reproducer"] = clipped(read(reproducer, false), kLongestFile);
  entry["issue"] = clipped(read(home / kIssueFile, true), kLongestFile);
  const std::string text = read(home / kDetailsFile, true);
  if (text.empty()) return;
  Json details = Json::parse(text, nullptr, false);
  const Json version = details.is_object() ? details.value("version", Json()) : Json();
  if (version == kDetailsVersion) {
    entry["details"] = std::move(details);
  } else {
    entry["problems"].push_back(
        kDetailsFile + (version.is_number()
                            ? " has format version " + version.dump() + ", from a later tensorsift"
                            : " is damaged"));
  }
}

Json finding_entry(const CampaignStore& store, const Finding& finding) {
  Json entry = finding_json(finding);
  entry.update({{"stage", Path(finding.stage).filename()},
                {"origin", finding.origin},
                {"attempts", finding.attempts},
                {"failures", finding.failures},
                {"path", finding.reproducer()},
                {"problems", Json::array()}});
  add_files(entry, store.folder() / finding.reproducer());
  return entry;
}

// `reach` has, by name, whether any run gave it to a compiler.
void add_catalogue_reach(const RunRecord& run, Json& reach) {
  const Json& own = run.extra.at(kCatalogueField);
  for (const std::string name : own.value("not_compiled", Json::array()))
    reach["names"].emplace(name, false);
  for (const std::string name : own.value("compiled", Json::array())) reach["names"][name] = true;
  reach["problem"] = own.value("problem", "");
}

// A nightly folder has hundreds of runs. The page draws only the latest, and sums the operators.
void add_runs(Json& data, const CampaignStore& store) {
  constexpr size_t kMostPlottedRuns = 16;
  std::vector<const RunRecord*> runs;
  for (const RunRecord& run : store.runs()) runs.push_back(&run);
  std::ranges::sort(runs, {}, &RunRecord::started);
  std::map<std::string, OperatorCounts> by_framework;
  for (const RunRecord* run : runs) {
    const std::string framework = run->version.substr(0, run->version.find(' '));
    add_counts(run->operators, by_framework[framework]);
    if (run->extra.contains(kCatalogueField))
      add_catalogue_reach(*run, data["catalogues"][framework]);
    RunRecord shown = *run;
    shown.operators.clear();
    if (runs.size() - data["runs"].size() > kMostPlottedRuns) shown.samples.clear();
    if (run->command == "verify") data["verification"] = run->extra;
    Json entry = to_json(shown);
    entry["seed"] = std::to_string(run->seed);  // JavaScript would round it.
    for (const char* large : {"properties", "tables", kRanField, kCatalogueField}) {
      if (entry["extra"].is_object()) entry["extra"].erase(large);
    }
    data["runs"].push_back(std::move(entry));
  }
  for (const auto& [framework, counts] : by_framework) {
    if (!counts.empty()) data["tested"][framework] = counts;
  }
}

Json page_data(const CampaignStore& store) {
  Json data = {{"runs", Json::array()}, {"findings", Json::array()}, {"tested", Json::object()}};
  add_runs(data, store);
  for (const auto& [finding, variants] : causes_by_severity(store.findings())) {
    Json& entry = data["findings"].emplace_back(finding_entry(store, finding));
    entry["variants"] = Json::array();
    for (const Finding& variant : variants)
      entry["variants"].push_back(finding_entry(store, variant));
  }
  for (const DType dtype : kAllDTypes) data["dtypes"].push_back(name_of(dtype));
  for (const Operator& row : all_operators()) data["families"][row.name] = row.family;
  return data;
}

}  // namespace

Path write_report(const CampaignStore& store) {
  // Without a "<", no text can end the element that holds the data.
  const std::string data =
      absl::StrReplaceAll(with_printable_text(page_data(store)).dump(), {{"<", "\\u003c"}});
  Path path = store.folder() / "report.html";
  write_file(path, absl::StrReplaceAll(kPageHtml, {{"/*style*/", kPageStyle},
                                                   {"/*script*/", kPageScript},
                                                   {"/*data*/", data}}));
  return path;
}

}  // namespace tensorsift
