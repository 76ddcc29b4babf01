#include "properties/sweeps/vector_runner.h"

#include <algorithm>

namespace tensorsift::sweeps {
namespace {

using Status = CallRecord::Status;

// Bounds the search within one probe, in eager runs. A compilation or a new worker counts as many.
constexpr int kEffort = 2000;
constexpr int kEffortOfCostlyRun = 40;
// Long enough for the unrolled loop of the widest vector unit.
constexpr size_t kVectorLength = 256;

Case case_at(const VectorProbe& probe, const Positions& positions) {
  return case_of(probe.part(positions));
}

std::array<Positions, 2> halves(const Positions& positions) {
  const auto middle = positions.begin() + std::ssize(positions) / 2;
  return {Positions(positions.begin(), middle), Positions(middle, positions.end())};
}

// From the plainest case that may show a wrong element to the one that did.
std::vector<Case> cases_around(const VectorProbe& probe, const Positions& positions,
                               int64_t wrong) {
  const size_t start =
      (std::ranges::find(positions, wrong) - positions.begin()) / kVectorLength * kVectorLength;
  const auto window =
      std::span(positions).subspan(start, std::min(kVectorLength, positions.size() - start));
  return {case_at(probe, {wrong}), case_at(probe, Positions(kVectorLength, wrong)),
          case_at(probe, {window.begin(), window.end()}), case_at(probe, positions)};
}

}  // namespace

std::vector<Measure> VectorRunner::run(const Stage& stage, std::span<VectorProbe* const> probes) {
  if (stage.parent.empty() || probes.size() <= 1) return run_singly(stage, probes);
  std::vector<Probe> parts;
  for (const VectorProbe* probe : probes) parts.push_back(probe->part(probe->defined()));
  Case pack = pack_of(parts);
  const Run run = target_.run(stage, pack);
  if (!run.lost && run.calls[0].result.is_sequence() &&
      run.calls[0].result.items().size() == probes.size()) {
    std::vector<Measure> measures(probes.size());
    for (size_t i = 0; i < probes.size(); ++i) {
      Search search{stage, *probes[i], measures[i], kEffort};
      judge_returned(search, search.probe.defined(), run.calls[0].result.items()[i]);
      if (fell_back(stage, run)) measures[i].uncompiled = measures[i].judged;
    }
    return measures;
  }
  std::vector<Measure> measures = run_singly(stage, probes);
  const auto went_through = [](const Measure& measure) {
    return measure.problem.empty() && measure.refused == 0;
  };
  if (std::ranges::all_of(measures, went_through) &&
      (run.lost || !run.calls[0].error.is_documented))
    causes_.report_batch(
        std::move(pack),
        {stage.name, run.lost ? *run.lost : raises_divergence(0, run.calls[0].error)});
  return measures;
}

std::vector<Measure> VectorRunner::run_singly(const Stage& stage,
                                              std::span<VectorProbe* const> probes) {
  std::vector<Measure> measures(probes.size());
  for (size_t i = 0; i < probes.size(); ++i) {
    Search search{stage, *probes[i], measures[i], kEffort};
    run_defined(search);
    if (stage.parent.empty() && measures[i].judged > 0) run_undefined(search);
  }
  return measures;
}

void VectorRunner::run_defined(Search& search) {
  const Positions& all = search.probe.defined();
  const std::optional<RunProblem> problem = attempt(search, all);
  if (!problem) return;
  // If it cannot even take ones, the dtype is the cause, and there is nothing to search for.
  const Positions plainest = {search.probe.plainest()};
  Measure uncounted;
  Search aside{search.stage, search.probe, uncounted, kEffort};
  if (const std::optional<RunProblem> on_ones = attempt(aside, plainest)) {
    give_up(search, plainest, *on_ones);
    (on_ones->failure ? search.measure.not_run : search.measure.refused) += std::ssize(all) - 1;
    return;
  }
  narrow_down(search, all, *problem);
}

// Any result or clean refusal will do for these, but no crash. The first one ends the search, as
// there is no value that it could hide.
void VectorRunner::run_undefined(Search& search) {
  Measure uncounted;
  Search aside{search.stage, search.probe, uncounted, kEffort};
  const auto failure_on = [&](const Positions& positions) {
    return attempt(aside, positions).value_or(RunProblem{}).failure;
  };
  for (const Positions& group : search.probe.undefined()) {
    // One alone goes first, which spares most searches.
    for (Positions positions : {Positions{group[0]}, group}) {
      std::optional<Failure> failure = failure_on(positions);
      if (!failure) continue;
      for (bool has_shrunk = true; has_shrunk && positions.size() > 1;) {
        has_shrunk = std::ranges::any_of(halves(positions), [&](const Positions& half) {
          const std::optional<Failure> again = failure_on(half);
          if (again) std::tie(positions, failure) = std::pair(half, again);
          return again.has_value();
        });
      }
      return give_up(search, positions, {failure});
    }
  }
}

// `positions` met `problem` together. Judges all that can be run without those to blame.
void VectorRunner::narrow_down(Search& search, const Positions& positions,
                               const RunProblem& problem) {
  if (positions.size() == 1) return give_up(search, positions, problem);
  if (search.effort_left <= 0) {
    search.measure.not_run += std::ssize(positions);
    return;
  }
  bool is_in_a_half = false;
  for (const Positions& half : halves(positions)) {
    const std::optional<RunProblem> again = attempt(search, half);
    if (again) narrow_down(search, half, *again);
    is_in_a_half |= again.has_value();
  }
  // A long vector may miss the timeout without any fault.
  if (!is_in_a_half && problem.failure && problem.failure->divergence.kind != DivergenceKind::kHang)
    give_up(search, positions, problem);
}

std::optional<VectorRunner::RunProblem> VectorRunner::attempt(Search& search,
                                                              const Positions& positions) {
  const Run run = target_.run(search.stage, case_at(search.probe, positions));
  search.effort_left -= run.lost || search.stage.compiles ? kEffortOfCostlyRun : 1;
  if (run.lost) return RunProblem{Failure{search.stage.name, *run.lost}};
  if (run.calls[0].status == Status::kReturned) {
    const int64_t judged_before = search.measure.judged;
    judge_returned(search, positions, run.calls[0].result);
    if (fell_back(search.stage, run))
      search.measure.uncompiled += search.measure.judged - judged_before;
    return std::nullopt;
  }
  const std::optional<Divergence> raises =
      judge_result(search.probe.allowed({positions[0]}), run.calls[0], target_, search.stage)
          .divergence;
  return raises ? RunProblem{Failure{search.stage.name, *raises}} : RunProblem{};
}

void VectorRunner::judge_returned(Search& search, const Positions& positions, const Value& result) {
  VectorProbe& probe = search.probe;
  const bool has_structure = result.is_tensor() && result.array->dtype == probe.allowed().dtype &&
                             result.array->shape == Shape{std::ssize(positions)};
  const std::optional<int64_t> wrong =
      has_structure ? probe.compare(*result.array, positions, search.measure) : positions[0];
  if (!wrong) return;
  const Failure failure{search.stage.name, judge_result(probe.allowed(positions),
                                                        {.result = result}, target_, search.stage)
                                               .divergence.value()};
  if (!has_structure) search.measure.problem = summary_of(failure.divergence);
  if (causes_.is_first(failure, probe.row().name))
    causes_.report(cases_around(probe, positions, *wrong), failure);
}

void VectorRunner::give_up(Search& search, const Positions& positions, const RunProblem& problem) {
  if (!problem.failure) {
    search.measure.refused += std::ssize(positions);
    return;
  }
  if (search.measure.problem.empty()) {
    search.measure.problem = summary_of(problem.failure->divergence);
    if (positions.size() == 1)
      search.measure.problem += " at " + search.probe.input_text(positions[0]);
  }
  if (causes_.is_first(*problem.failure, search.probe.row().name))
    causes_.report({case_at(search.probe, positions)}, *problem.failure);
}

}  // namespace tensorsift::sweeps
