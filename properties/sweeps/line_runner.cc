#include "properties/sweeps/line_runner.h"

#include <algorithm>

namespace tensorsift::sweeps {
namespace {

using Status = CallRecord::Status;

// Bounds the search within one line, in eager runs. A compilation or a new worker counts as many.
constexpr int kEffort = 2000;
constexpr int kDearRun = 40;
// Long enough for the unrolled loop of the widest vector unit.
constexpr size_t kVectorLength = 256;

Case case_at(const Line& line, const Positions& positions) {
  return case_of(line.probe(positions));
}

std::array<Positions, 2> halves(const Positions& positions) {
  const auto middle = positions.begin() + std::ssize(positions) / 2;
  return {Positions(positions.begin(), middle), Positions(middle, positions.end())};
}

// From the plainest case that may show a wrong element to the one that did.
std::vector<Case> cases_around(const Line& line, const Positions& positions, int64_t wrong) {
  const size_t start =
      (std::ranges::find(positions, wrong) - positions.begin()) / kVectorLength * kVectorLength;
  const auto window =
      std::span(positions).subspan(start, std::min(kVectorLength, positions.size() - start));
  return {case_at(line, {wrong}), case_at(line, Positions(kVectorLength, wrong)),
          case_at(line, {window.begin(), window.end()}), case_at(line, positions)};
}

}  // namespace

std::vector<Measure> LineRunner::run(const Stage& stage, std::span<Line* const> lines) {
  if (stage.parent.empty() || lines.size() <= 1) return run_singly(stage, lines);
  std::vector<Probe> probes;
  for (const Line* line : lines) probes.push_back(line->probe(line->defined()));
  Case pack = pack_of(probes);
  const Run run = target_.run(stage, pack);
  if (!run.lost && run.calls[0].result.is_sequence() &&
      run.calls[0].result.items().size() == lines.size()) {
    std::vector<Measure> measures(lines.size());
    for (size_t i = 0; i < lines.size(); ++i) {
      Pass pass{stage, *lines[i], measures[i], kEffort};
      judge_returned(pass, pass.line.defined(), run.calls[0].result.items()[i]);
      if (fell_back(stage, run)) measures[i].uncompiled = measures[i].judged;
    }
    return measures;
  }
  std::vector<Measure> measures = run_singly(stage, lines);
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

std::vector<Measure> LineRunner::run_singly(const Stage& stage, std::span<Line* const> lines) {
  std::vector<Measure> measures(lines.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    Pass pass{stage, *lines[i], measures[i], kEffort};
    run_defined(pass);
    if (stage.parent.empty() && measures[i].judged > 0) run_undefined(pass);
  }
  return measures;
}

void LineRunner::run_defined(Pass& pass) {
  const Positions& all = pass.line.defined();
  const std::optional<Setback> setback = attempt(pass, all);
  if (!setback) return;
  // If it cannot even take ones, the dtype is the cause, and there is nothing to search for.
  const Positions plainest = {pass.line.plainest()};
  Measure uncounted;
  Pass trial{pass.stage, pass.line, uncounted, kEffort};
  if (const std::optional<Setback> on_ones = attempt(trial, plainest)) {
    give_up(pass, plainest, *on_ones);
    (on_ones->failure ? pass.measure.not_run : pass.measure.refused) += std::ssize(all) - 1;
    return;
  }
  narrow_down(pass, all, *setback);
}

// Any result or clean refusal will do for these, but no crash. The first one ends the search, as
// there is no value that it could hide.
void LineRunner::run_undefined(Pass& pass) {
  Measure uncounted;
  Pass trial{pass.stage, pass.line, uncounted, kEffort};
  const auto failure_on = [&](const Positions& positions) {
    return attempt(trial, positions).value_or(Setback{}).failure;
  };
  for (const Positions& group : pass.line.undefined()) {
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
      return give_up(pass, positions, {failure});
    }
  }
}

// `positions` met `setback` together. Judges all that can be run without those to blame.
void LineRunner::narrow_down(Pass& pass, const Positions& positions, const Setback& setback) {
  if (positions.size() == 1) return give_up(pass, positions, setback);
  if (pass.effort_left <= 0) {
    pass.measure.not_run += std::ssize(positions);
    return;
  }
  bool is_in_a_half = false;
  for (const Positions& half : halves(positions)) {
    const std::optional<Setback> again = attempt(pass, half);
    if (again) narrow_down(pass, half, *again);
    is_in_a_half |= again.has_value();
  }
  // A long vector may miss the timeout without any fault.
  if (!is_in_a_half && setback.failure && setback.failure->divergence.kind != "hang")
    give_up(pass, positions, setback);
}

std::optional<LineRunner::Setback> LineRunner::attempt(Pass& pass, const Positions& positions) {
  const Run run = target_.run(pass.stage, case_at(pass.line, positions));
  pass.effort_left -= run.lost || pass.stage.compiles ? kDearRun : 1;
  if (run.lost) return Setback{Failure{pass.stage.name, *run.lost}};
  if (run.calls[0].status == Status::kReturned) {
    const int64_t judged_before = pass.measure.judged;
    judge_returned(pass, positions, run.calls[0].result);
    if (fell_back(pass.stage, run)) pass.measure.uncompiled += pass.measure.judged - judged_before;
    return std::nullopt;
  }
  const std::optional<Divergence> raises =
      judge_result(pass.line.allowed({positions[0]}), run.calls[0], target_, pass.stage).divergence;
  return raises ? Setback{Failure{pass.stage.name, *raises}} : Setback{};
}

void LineRunner::judge_returned(Pass& pass, const Positions& positions, const Value& result) {
  Line& line = pass.line;
  const bool has_structure = result.is_tensor() && result.array->dtype == line.allowed().dtype &&
                             result.array->shape == Shape{std::ssize(positions)};
  const std::optional<int64_t> wrong =
      has_structure ? line.compare(*result.array, positions, pass.measure) : positions[0];
  if (!wrong) return;
  const Failure failure{pass.stage.name, judge_result(line.allowed(positions), {.result = result},
                                                      target_, pass.stage)
                                             .divergence.value()};
  if (!has_structure) pass.measure.problem = summary_of(failure.divergence);
  if (causes_.is_first(failure, line.row().name))
    causes_.report(cases_around(line, positions, *wrong), failure);
}

void LineRunner::give_up(Pass& pass, const Positions& positions, const Setback& setback) {
  if (!setback.failure) {
    pass.measure.refused += std::ssize(positions);
    return;
  }
  if (pass.measure.problem.empty()) {
    pass.measure.problem = summary_of(setback.failure->divergence);
    if (positions.size() == 1) pass.measure.problem += " at " + pass.line.input_text(positions[0]);
  }
  if (causes_.is_first(*setback.failure, pass.line.row().name))
    causes_.report({case_at(pass.line, positions)}, *setback.failure);
}

}  // namespace tensorsift::sweeps
