// The part of Target that runs cases.
#include <absl/strings/escaping.h>

#include <algorithm>

#include "targets/native_engine.h"
#include "targets/replies.h"
#include "targets/target.h"

namespace tensorsift {

Json Target::about(const Stage& stage, const Source& source) const {
  Json options = stage.options;
  if (source.dynamic) options["dynamic"] = "true";
  return {{"stage", stage.name}, {"source", source.text}, {"options", options}};
}

Json Target::run_request(const Stage& stage, std::span<const Source> sources, Steps steps) {
  Json message = about(stage, {.dynamic = sources[0].dynamic});
  message["op"] = "run";
  message["steps"] = steps == Steps::kReported;
  message["coverage"] = on_coverage != nullptr;
  for (const Source& source : sources) message["sources"].push_back(source.text);
  Json reply = request(message, timeout_of(stage) * (sources.size() > 1 ? 2 : 1));
  if (on_coverage) on_coverage(absl::HexStringToBytes(reply.at("coverage").get<std::string>()));
  return reply;
}

Run Target::run(const Stage& stage, const Source& source, Steps steps) try {
  return run_from(run_request(stage, {&source, 1}, steps).at("runs").at(0));
} catch (const WorkerLost& loss) {
  return {.lost = divergence_of(loss, stage)};
}

Run Target::run(const Stage& stage, const Case& test_case, Steps steps) {
  if (runs_in_process && stage.is_native && test_case.is_program()) {
    return {.calls = run_natively(test_case, stage.name, steps), .compiled = stage.compiles};
  }
  return run(stage, Source{print_snippet(test_case, dialect_, steps), test_case.dynamic}, steps);
}

std::optional<std::vector<Run>> Target::run_packed(const Stage& stage,
                                                   std::span<const Case* const> cases) try {
  if (runs_in_process && stage.is_native && std::ranges::all_of(cases, &Case::is_program)) {
    std::vector<Run> runs;
    for (std::vector<CallRecord>& calls : run_batch_natively(cases, stage.name))
      runs.push_back({.calls = std::move(calls), .compiled = stage.compiles});
    return runs;
  }
  std::vector<Source> sources;
  for (const Case* member : cases)
    sources.push_back({print_snippet(*member, dialect_), member->dynamic});
  const Json reply = run_request(stage, sources, Steps::kHidden);
  if (reply.contains("pack_failed")) return std::nullopt;
  std::vector<Run> runs;
  for (const Json& run : reply.at("runs")) runs.push_back(run_from(run));
  return runs;
} catch (const WorkerLost&) {
  return std::nullopt;
}

}  // namespace tensorsift
