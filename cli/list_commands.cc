// `targets`, `ops` and `faults`.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "base/text.h"
#include "base/user_error.h"
#include "cli/output.h"
#include "fuzz/job/catalogue_runner.h"
#include "targets/native/native_engine.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

// As JSON, or as a table of each entry's name and what `describe` says of it.
int print_list(const Json& entries, const Options& options,
               const std::function<std::string(const Json&)>& describe) {
  if (options.json) {
    print_json(entries);
    return kNothingNew;
  }
  size_t width = 0;
  for (const Json& entry : entries)
    width = std::max(width, entry["name"].get<std::string>().size());
  for (const Json& entry : entries)
    absl::PrintF("%-*s  %s\n", width, entry["name"].get<std::string>(), describe(entry));
  return kNothingNew;
}

void add_stages(const TargetSettings& settings, Json& entries) try {
  const Target target(settings);
  for (const Stage& stage : target.all_stages()) {
    entries.push_back(
        {{"name", target.full_name(stage.name)},
         {"usable", stage.usable},
         {"why", stage.why},
         {"parent", stage.parent.empty() ? Json() : Json(target.full_name(stage.parent))},
         {"device", stage.device},
         {"version", target.version()},
         {"python", target.settings().python}});
  }
  // It was left out without being asked for.
  if (target.framework() == "engine" && settings.device.empty() && target.device() == "cpu") {
    entries.push_back({{"name", target.framework() + kOnCuda},
                       {"usable", false},
                       {"why", engine_gpu().problem},
                       {"device", "cuda"}});
  }
} catch (const UserError& error) {
  entries.push_back({{"name", settings.name}, {"usable", false}, {"why", error.what()}});
}

void add_catalogue(const TargetSettings& settings, Json& entries) {
  Target target(settings);
  const Catalogue catalogue = target.read_catalogue();
  if (!catalogue.problem.empty()) absl::FPrintF(stderr, "%s\n", printable(catalogue.problem));
  for (const Catalogue::Entry& entry : catalogue.entries()) {
    entries.push_back({{"name", entry.name},
                       {"family", "catalogue"},
                       {"dialects", {target.dialect().name}},
                       {"rows", entry.rows.size()},
                       {"cuda", nullptr},
                       {"cuda_placement", nullptr},
                       {"cuda_note", ""}});
  }
}

int check_rows(const Options& options) {
  Target target(options.target);
  const Catalogue catalogue =
      catalogue_for(target, {CaseKind::kCatalogue, options.campaign.filter.operators});
  SeededChoices choices(0);
  CatalogueGenerator generator(
      {catalogue, target.dialect(), choices}, {},
      [&](const Case& program) { return propose(target, program, false); });
  Json failing = Json::array();
  for (const size_t position : wanted_entries(catalogue, options.campaign.filter)) {
    const Catalogue::Entry& entry = catalogue.entries()[position];
    for (const Catalogue::Row& row : entry.rows) {
      if (stop_requested()) throw Interrupted{};
      if (const std::string flaw = generator.flaw_in(row); !flaw.empty())
        failing.push_back({{"name", entry.name}, {"row", row}, {"why", first_line(flaw)}});
    }
  }
  print_list(failing, options, [](const Json& entry) {
    return printable(entry["row"].get<std::string>() + "  # " + entry["why"].get<std::string>());
  });
  return failing.empty() ? kNothingNew : kNewFinding;
}

}  // namespace

int targets_command(const Options& options) {
  Json entries = Json::array();
  if (options.target_was_given) {
    add_stages(options.target, entries);
  } else {
    TargetSettings settings = options.target;
    for (std::string_view framework : kFrameworks) {
      settings.name = framework;
      add_stages(settings, entries);
    }
  }
  return print_list(entries, options, [](const Json& entry) {
    return entry["usable"] ? entry["version"].get<std::string>()
                           : "not usable: " + entry["why"].get<std::string>();
  });
}

int ops_command(const Options& options) {
  if (options.checks_rows) return check_rows(options);
  Json entries = Json::array();
  for (const Operator& row : all_operators()) {
    Json entry = {{"name", row.name}, {"family", row.family}, {"dialects", Json::array()}};
    for (const Parameter& parameter : row.parameters) entry["parameters"].push_back(parameter.name);
    for (DType dtype : kAllDTypes) {
      if (row.accepts.contains(dtype)) entry["dtypes"].push_back(name_of(dtype));
    }
    for (const std::string& name : builtin_dialect_names()) {
      // A GPU's dialect has the operators of the one that it extends.
      if (!name.ends_with("_cuda") && builtin_dialect(name).support(row) != nullptr)
        entry["dialects"].push_back(name);
    }
    const std::optional<GpuPlacement> placement = engine_gpu_placement(row.name);
    entry["cuda"] = placement ? Json(placement->kind != "cpu") : Json();
    entry["cuda_placement"] = placement ? Json(placement->kind) : Json();
    entry["cuda_note"] = placement ? placement->note : "";
    entries.push_back(entry);
  }
  if (options.target_was_given) add_catalogue(options.target, entries);
  return print_list(entries, options, [](const Json& entry) {
    const std::string note = entry["cuda_note"];
    const char* devices = entry["cuda"].is_null() ? "" : entry["cuda"] ? "cpu cuda" : "cpu";
    return absl::StrFormat("%-15s %-9s %s%s", entry["family"].get<std::string>(), devices,
                           absl::StrJoin(entry["dialects"].get<std::vector<std::string>>(), " "),
                           note.empty() ? "" : " (" + note + ")");
  });
}

int faults_command(const Options& options) {
  Json entries = Json::array();
  for (const FaultDescription& fault : engine_faults()) {
    entries.push_back({{"name", fault.name},
                       {"description", fault.description},
                       {"reported", fault.reported},
                       {"stage", fault.full_stage()},
                       {"device", fault.device},
                       {"pass", fault.pass.empty() ? Json() : Json(fault.pass)},
                       {"needs", fault.needs}});
  }
  return print_list(entries, options, [](const Json& entry) {
    return (entry["device"] == "cuda" ? "On the GPU: " : "") +
           entry["description"].get<std::string>() + " (" + entry["reported"].get<std::string>() +
           ")";
  });
}

}  // namespace tensorsift
