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

Json run_request(const Target& target, const Stage& stage, Json::array_t sources,
                 const Source& terms, Steps steps) {
  Json message = target.about(stage, {.dynamic = terms.dynamic, .options = terms.options});
  message["op"] = "run";
  message["steps"] = steps == Steps::kReported;
  message["coverage"] = target.on_coverage != nullptr;
  message["sources"] = std::move(sources);
  return message;
}

std::vector<Run> runs_in(Records records, const Target& target, size_t count) {
  if (target.on_coverage) target.on_coverage(records.coverage);
  if (records.runs.size() != count) throw malformed_reply("it has the wrong number of runs");
  return std::move(records.runs);
}

Run run_source(Target& target, const Stage& stage, Json source, const Source& terms,
               Steps steps) try {
  Json::array_t sources;
  sources.push_back(std::move(source));
  const Json reply = target.request(run_request(target, stage, std::move(sources), terms, steps),
                                    target.timeout_of(stage));
  return std::move(runs_in(records_from(reply), target, 1).front());
} catch (const WorkerLost& loss) {
  return {.lost = target.divergence_of(loss, stage)};
}

Json pack_request(const Target& target, const Stage& stage, std::span<const Case* const> cases) {
  const bool is_measured = cases[0]->is_catalogued;
  Json::array_t sources;
  for (const Case* member : cases) {
    sources.push_back(is_measured
                          ? Json(print_snippet(*member, target.dialect()))
                          : recipe_of(*member, target.dialect(), Steps::kHidden, body_for(stage)));
  }
  Json message =
      run_request(target, stage, std::move(sources),
                  {.dynamic = cases[0]->dynamic, .options = cases[0]->options}, Steps::kHidden);
  // With the records that the measured oracle takes.
  if (is_measured) message["op"] = "measure_pack";
  return message;
}

}  // namespace

Json Target::about(const Stage& stage, const Source& source) const {
  Json options = stage.options;
  for (const auto& [key, value] : source.options) options[key] = value;
  if (source.dynamic) options["dynamic"] = "true";
  return {{"stage", stage.name}, {"source", source.text}, {"options", options}};
}

Run Target::run(const Stage& stage, const Source& source, Steps steps) {
  return run_source(*this, stage, source.text, source, steps);
}

bool Target::runs_natively(const Stage& stage, const Case& test_case) const {
  return runs_in_process && stage.is_native && test_case.is_program();
}

Run Target::run(const Stage& stage, const Case& test_case, Steps steps) {
  if (runs_natively(stage, test_case)) {
    return {.calls = run_natively(test_case, stage.name, steps), .compiled = stage.compiles};
  }
  return run_source(*this, stage, recipe_of(test_case, dialect_, steps, body_for(stage)),
                    {.dynamic = test_case.dynamic}, steps);
}

Pack Target::run_packed(const Stage& stage, std::span<const Case* const> cases, PackTerms terms) {
  if (runs_in_process && stage.is_native && std::ranges::all_of(cases, &Case::is_program)) {
    std::vector<Run> runs;
    for (std::vector<CallRecord>& calls : run_batch_natively(cases, stage.name))
      runs.push_back({.calls = std::move(calls), .compiled = stage.compiles});
    return {.runs = std::move(runs)};
  }
  Json message = pack_request(*this, stage, cases);
  message["whole"] = terms.must_stay_whole;
  const double timeout = 2 * timeout_of(stage);
  const double seconds = std::min(timeout, terms.seconds.value_or(timeout));
  try {
    const Json reply = request(message, seconds);
    if (reply.contains("pack_failed")) {
      const size_t suspect = reply.value("suspect", cases.size());
      return {.suspect = suspect < cases.size() ? std::optional(suspect) : std::nullopt,
              .broke_its_graph = reply.value("broke", false)};
    }
    Records records =
        cases[0]->is_catalogued ? records_from(reply, Arrays::kCompact) : records_from(reply);
    return {.runs = runs_in(std::move(records), *this, cases.size())};
  } catch (const WorkerLost&) {
    return {};
  }
}

}  // namespace tensorsift
