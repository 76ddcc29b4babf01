#include "properties/sweeps/grid.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "fuzz/generate/choices.h"

namespace tensorsift::sweeps {
namespace {

using State = Cell::State;
using Status = CallRecord::Status;

constexpr size_t kCallsPerRequest = 96;
constexpr size_t kCellsPerPack = 48;
// Each costs a new worker. This many are enough to halve two packs down to their cells.
constexpr int kMostLaterLosses = 16;

bool has_bit(uint32_t bits, size_t position) { return ((bits >> position) & 1U) != 0; }

}  // namespace

std::vector<Cell*> Grid::add(const Node& expression, const std::vector<std::vector<Value>>& calls) {
  const Target& target = context_.target;
  std::vector<Cell*> added;
  std::vector<Pending> pending;
  for (const std::vector<Value>& arguments : calls) {
    Cell& cell = cells_.emplace_back(Cell{{expression, arguments}});
    added.push_back(&cell);
    std::optional<Evaluation> expected = try_evaluate(case_of(cell.probe), target.dialect());
    if (!expected || expected->is_inconclusive()) continue;
    for (size_t i = 0; i < target.stages().size(); ++i) {
      if (target.dialect().features_of(target.stages()[i].name).covers(expected->used))
        cell.suited_stages |= 1U << i;
    }
    if (!has_bit(cell.suited_stages, 0)) continue;
    const CallRecord& promised = expected->calls[0];
    cell.state = State::kNotRun;
    cell.must_raise = promised.status == Status::kRaised;
    if (promised.result.array) cell.dtype = promised.result.array->dtype;
    pending.push_back({&cell, *std::move(expected)});
  }
  for (size_t start = 0; start < pending.size(); start += kCallsPerRequest)
    run_eagerly(
        std::span(pending).subspan(start, std::min(kCallsPerRequest, pending.size() - start)));
  return added;
}

void Grid::run_eagerly(std::span<const Pending> batch) {
  if (losses_left <= 0) return;
  Target& target = context_.target;
  Case test_case = case_of(batch[0].cell->probe);
  for (const Pending& pending : batch.subspan(1))
    test_case.calls.push_back(call_of(pending.cell->probe));
  // As a source it runs in Python even on the engine, whose dispatch is part of what is swept.
  Run run = target.run(target.eager(), Source{print_snippet(test_case, target.dialect())});
  if (!run.lost) {
    for (size_t i = 0; i < batch.size(); ++i) judge_eager(batch[i], {std::move(run.calls.at(i))});
    return;
  }
  const Failure loss{target.eager().name, *run.lost};
  if (batch.size() == 1) {
    batch[0].cell->state = State::kLost;
    batch[0].cell->failure = loss;
    --losses_left;
    return;
  }
  // Halving the batch would lose a worker at each step, and a request costs far less than that.
  const int losses_before = losses_left;
  for (const Pending& pending : batch) run_eagerly({&pending, 1});
  if (losses_left == losses_before) causes_.report_batch(std::move(test_case), loss);
}

void Grid::judge_eager(const Pending& pending, const std::vector<CallRecord>& calls) {
  const Dialect& dialect = context_.target.dialect();
  const std::string& eager = context_.target.eager().name;
  const Judgement judgement =
      judge(pending.expected, calls, calls, {dialect, dialect.features_of(eager)});
  Cell& cell = *pending.cell;
  cell.state = judgement.refused_call               ? State::kRefused
               : calls[0].status == Status::kRaised ? State::kRaised
                                                    : State::kReturned;
  cell.refusal = calls[0].error;
  if (judgement.divergence) cell.failure = {eager, *judgement.divergence};
}

// Full packs come first, as they cover most for one compilation. A cell that must raise is alone.
std::vector<std::vector<Cell*>> Grid::packs() {
  std::vector<Cell*> passed;
  for (Cell& cell : cells_) {
    const State promised = cell.must_raise ? State::kRaised : State::kReturned;
    if (cell.state == promised && !cell.failure) passed.push_back(&cell);
  }
  SeededChoices(context_.seed).shuffle(passed);
  std::vector<std::vector<Cell*>> all;
  std::map<uint32_t, std::vector<Cell*>> open_by_stages;
  for (Cell* cell : passed) {
    if (cell->must_raise) continue;
    std::vector<Cell*>& open = open_by_stages[cell->suited_stages];
    open.push_back(cell);
    if (open.size() == kCellsPerPack) all.push_back(std::exchange(open, {}));
  }
  for (auto& [stages, open] : open_by_stages) {
    if (!open.empty()) all.push_back(std::move(open));
  }
  for (Cell* cell : passed) {
    if (cell->must_raise) all.push_back({cell});
  }
  return all;
}

void Grid::run_later_stages(PackLimits limits) {
  const std::vector<Stage>& stages = context_.target.stages();
  for (const std::vector<Cell*>& pack : packs()) {
    const bool is_program = case_of(pack[0]->probe).is_program();
    uint32_t chosen = 0;
    for (size_t i = 1; i < stages.size(); ++i) {
      const Stage& stage = stages[i];
      const bool is_due =
          (is_program && stage.is_native) || trials_ < (stage.packs ? limits.slow : limits.usual);
      if (is_due && has_bit(pack[0]->suited_stages, i)) chosen |= 1U << i;
    }
    if (chosen != 0) run_pack(pack, chosen);
  }
}

bool Grid::run_pack(std::span<Cell* const> pack, uint32_t stages) {
  Target& target = context_.target;
  std::vector<Probe> probes;
  for (const Cell* cell : pack) probes.push_back(cell->probe);
  const Case test_case = pack.size() == 1 ? case_of(probes[0]) : pack_of(probes);
  ++trials_;
  const Dialect& dialect = target.dialect();
  const Trial trial(target, test_case, evaluate(test_case, dialect));
  std::optional<Failure> failure = trial.failure();
  for (size_t i = 1; i < target.stages().size() && !failure; ++i) {
    if (!has_bit(stages, i) || later_losses_[i] >= kMostLaterLosses) continue;
    const Stage& stage = target.stages()[i];
    const Run run = target.run(stage, test_case);
    later_losses_[i] += run.lost.has_value();
    const JudgeRules rules{dialect, dialect.features_of(stage.name)};
    const std::optional<Divergence> divergence =
        run.lost ? run.lost : judge(trial.expected(), trial.eager(), run.calls, rules).divergence;
    if (divergence) failure = {stage.name, *divergence};
    for (Cell* cell : pack) cell->reached_stages |= fell_back(stage, run) ? 0U : 1U << i;
  }
  if (!failure) return false;
  if (pack.size() == 1) {
    pack[0]->failure = failure;
    return true;
  }
  const bool in_first_half = run_pack(pack.first(pack.size() / 2), stages);
  const bool in_second_half = run_pack(pack.subspan(pack.size() / 2), stages);
  if (!in_first_half && !in_second_half) causes_.report_batch(test_case, *failure);
  return true;
}

void Grid::report(const Cell& cell, const std::string& subject) {
  if (causes_.is_first(*cell.failure, subject))
    causes_.report({case_of(cell.probe)}, *cell.failure);
}

std::string Grid::conclude() {
  int64_t refused = 0;
  int64_t not_run = 0;
  int64_t deviating = 0;
  for (const Cell& cell : cells_) {
    const bool is_refused = cell.state == State::kRefused && !cell.failure;
    refused += is_refused;
    not_run += cell.state == State::kNotRun;
    deviating += cell.failure.has_value();
    if (cell.state > State::kNotRun) count_operator(cell.probe, is_refused, outcome_.operators);
    ++(cell.state > State::kNotRun && !is_refused ? outcome_.cases : outcome_.inapplicable);
  }
  std::string text =
      absl::StrCat(outcome_.cases, " cells judged on ", context_.target.eager().name);
  const std::vector<Stage>& stages = context_.target.stages();
  for (size_t i = 1; i < stages.size(); ++i) {
    const auto reached = [i](const Cell& cell) { return has_bit(cell.reached_stages, i); };
    absl::StrAppend(
        &text, ", ", std::ranges::count_if(cells_, reached), " on ", stages[i].name,
        later_losses_[i] >= kMostLaterLosses ? " (stopped after repeated crashes)" : "");
  }
  absl::StrAppend(&text, "; ", deviating, " deviate, ", refused, " refused");
  if (not_run > 0) absl::StrAppend(&text, ", ", not_run, " not run after repeated crashes");
  return text;
}

}  // namespace tensorsift::sweeps
