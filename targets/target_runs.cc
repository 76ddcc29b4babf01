// The part of Target that runs cases.
#include <algorithm>

#include "targets/native/native_engine.h"
#include "targets/printing/recipe.h"
#include "targets/target.h"
#include "targets/worker/records.h"
#include "targets/worker/replies.h"

namespace tensorsift {
namespace {

Body body_for(const Stage& stage) { return stage.compiles ? Body::kSource : Body::kAnyForm; }

// A run for each source; nothing if they were packed, and the pack failed.
std::optional<std::vector<Run>> request_runs(Target& target, const Stage& stage,
                                             Json::array_t sources, const Source& terms,
                                             Steps steps) {
  const size_t count = sources.size();
  Json message = target.about(stage, {.dynamic = terms.dynamic, .options = terms.options});
  message["op"] = "run";
  message["steps"] = steps == Steps::kReported;
  message["coverage"] = target.on_coverage != nullptr;
  message["sources"] = std::move(sources);
  const Json reply = target.request(message, target.timeout_of(stage) * (count > 1 ? 2 : 1));
  Records records = records_from(reply);
  if (target.on_coverage) target.on_coverage(records.coverage);
  if (count > 1 && reply.contains("pack_failed")) return std::nullopt;
  if (records.runs.size() != count) throw malformed_reply("it has the wrong number of runs");
  return std::move(records.runs);
}

Run run_alone(Target& target, const Stage& stage, Json source, const Source& terms,
              Steps steps) try {
  Json::array_t sources;
  sources.push_back(std::move(source));
  return std::move(request_runs(target, stage, std::move(sources), terms, steps)->front());
} catch (const WorkerLost& loss) {
  return {.lost = target.divergence_of(loss, stage)};
}

// With the records that the measured oracle takes.
std::optional<std::vector<Run>> request_measured_pack(Target& target, const Stage& stage,
                                                      std::span<const Case* const> cases) {
  Json message = target.about(stage, {.dynamic = cases[0]->dynamic, .options = cases[0]->options});
  message["op"] = "measure_pack";
  for (const Case* member : cases)
    message["sources"].push_back(print_snippet(*member, target.dialect()));
  const Json reply = target.request(message, 2 * target.timeout_of(stage));
  if (reply.contains("pack_failed")) return std::nullopt;
  Records records = records_from(reply, Arrays::kCompact);
  if (records.runs.size() != cases.size()) throw malformed_reply("it has the wrong number of runs");
  return std::move(records.runs);
}

}  // namespace

Json Target::about(const Stage& stage, const Source& source) const {
  Json options = stage.options;
  for (const auto& [key, value] : source.options) options[key] = value;
  if (source.dynamic) options["dynamic"] = "true";
  return {{"stage", stage.name}, {"source", source.text}, {"options", options}};
}

Run Target::run(const Stage& stage, const Source& source, Steps steps) {
  return run_alone(*this, stage, source.text, source, steps);
}

bool Target::runs_natively(const Stage& stage, const Case& test_case) const {
  return runs_in_process && stage.is_native && test_case.is_program();
}

Run Target::run(const Stage& stage, const Case& test_case, Steps steps) {
  if (runs_natively(stage, test_case)) {
    return {.calls = run_natively(test_case, stage.name, steps), .compiled = stage.compiles};
  }
  return run_alone(*this, stage, recipe_of(test_case, dialect_, steps, body_for(stage)),
                   {.dynamic = test_case.dynamic}, steps);
}

std::optional<std::vector<Run>> Target::run_packed(const Stage& stage,
                                                   std::span<const Case* const> cases) try {
  if (runs_in_process && stage.is_native && std::ranges::all_of(cases, &Case::is_program)) {
    std::vector<Run> runs;
    for (std::vector<CallRecord>& calls : run_batch_natively(cases, stage.name))
      runs.push_back({.calls = std::move(calls), .compiled = stage.compiles});
    return runs;
  }
  if (cases[0]->is_catalogued) return request_measured_pack(*this, stage, cases);
  Json::array_t recipes;
  for (const Case* member : cases)
    recipes.push_back(recipe_of(*member, dialect_, Steps::kHidden, body_for(stage)));
  return request_runs(*this, stage, std::move(recipes), {.dynamic = cases[0]->dynamic},
                      Steps::kHidden);
} catch (const WorkerLost&) {
  return std::nullopt;
}

}  // namespace tensorsift
