#include "targets/trial.h"

#include "base/user_error.h"
#include "grammar/observations.h"
#include "targets/measured/measured_oracle.h"
#include "targets/twins.h"

namespace tensorsift {
namespace {

const Case kNoCase;

}  // namespace

Trial::Trial(Target& target, Source source)
    : Trial(target, kNoCase, measure(target, std::move(source))) {}

Trial::Trial(Target& target, const Case& test_case, Evaluation expected, Steps steps,
             std::optional<Source> source)
    : target_(&target),
      case_(&test_case),
      expected_(std::move(expected)),
      source_(std::move(source)),
      native_(test_case) {
  eager_ = execute(target.eager(), steps);
  eager_judgement_ = judge_run(target.eager(), eager_);
  if (refused_call() && !failure_) hold_to_plainer_twin();
}

Run Trial::execute(const Stage& stage, Steps steps) {
  if (measurement() != nullptr) return measurement()->run(stage);
  if (source_) return target_->run(stage, *source_, steps);
  if (!target_->runs_natively(stage, *case_)) return target_->run(stage, *case_, steps);
  return {.calls = native_.run(stage.name, steps), .compiled = stage.compiles};
}

void Trial::hold_to_plainer_twin() {
  const int call = *refused_call();
  for (const Case& twin :
       plainer_twins(*case_, expected_, eager_.calls[call].error, target_->dialect())) {
    const Run run = target_->run(target_->eager(), twin);
    if (run.lost || run.calls[call].status != CallRecord::Status::kReturned) continue;
    failure_ = {target_->eager().name, raises_divergence(call, eager_.calls[call].error)};
    eager_judgement_.refused_call.reset();
    return;
  }
}

bool Trial::suits(const Stage& stage) const {
  if (case_->is_python()) return stage.traces && (!stage.terms.is_pure || is_pure(*case_));
  return target_->dialect().features_of(stage.name).covers(expected_.used);
}

Judgement Trial::judge_run(const Stage& stage, const Run& run) {
  ran_compiled_ |= run.compiled > 0;
  if (!run.lost && run.calls.size() != expected_.calls.size()) {
    throw UserError("inputs() gives another number of calls each time it runs");
  }
  const Dialect& dialect = target_->dialect();
  Judgement judgement = run.lost ? Judgement{.divergence = run.lost}
                                 : judge(expected_, eager_.calls, run.calls,
                                         {dialect, dialect.features_of(stage.name), &stage.terms});
  if (judgement.divergence) {
    failure_ = {stage.name, *judgement.divergence};
    if (measurement() != nullptr) measurement()->complete(failure_->divergence);
  }
  if (judgement.suspicion && !suspicion_)
    suspicion_ = {{stage.name, judgement.suspicion->difference}, judgement.suspicion->doubt};
  const auto declined = std::ranges::find_if(
      run.calls, [](const CallRecord& call) { return call.error.is_documented; });
  const bool was_declined = judgement.refused_call || declined != run.calls.end();
  if (was_declined && !refusal_) {
    refusal_ = judgement.refused_call
                   ? std::pair(target_->eager().name, eager_.calls[*judgement.refused_call].error)
                   : std::pair(stage.name, declined->error);
  }
  reached_leaf_ |=
      target_->is_leaf(stage) && !was_declined && (!stage.compiles || run.compiled > 0);
  return judgement;
}

void Trial::run(const Stage& stage) {
  if (failure_ || stage.parent.empty() || !suits(stage)) return;
  last_run_ = execute(stage, Steps::kHidden);
  judge_run(stage, last_run_);
}

void Trial::run_all() {
  for (const Stage& stage : target_->stages()) run(stage);
}

void Trial::run_leaves() {
  for (const Stage& stage : target_->stages()) {
    if (target_->is_leaf(stage)) run(stage);
  }
}

void Trial::run_together(const Stage& stage, std::span<Trial* const> trials) {
  // By the number of calls, whether shapes are dynamic, and the options.
  std::map<std::tuple<size_t, bool, AdapterOptions>, std::vector<Trial*>> packs;
  for (Trial* trial : trials) {
    if (trial->failure_ || !trial->suits(stage)) continue;
    const Case& test_case = *trial->case_;
    const Features used = trial->expected_.used;
    // The members of a pack would share one generator, and an error would end it. A shape that
    // depends on data cuts the graph in two, and all programs before it would be traced again.
    const bool is_a_line =
        test_case.is_catalogued
            ? stage.packs && std::ranges::count(trial->eager(), CallRecord::Status::kRaised,
                                                &CallRecord::status) == 0
            : test_case.is_program();
    const bool spoils_a_pack = !is_a_line || used.has(Feature::kRandom) ||
                               used.has(Feature::kErrors) ||
                               (used.has(Feature::kDataShapes) && test_case.statement_count() > 1);
    if (spoils_a_pack && !trial->target_->runs_natively(stage, test_case)) {
      trial->run(stage);
    } else {
      packs[{test_case.calls.size(), test_case.dynamic, test_case.options}].push_back(trial);
    }
  }
  for (const auto& [shape, members] : packs) run_packed(stage, members);
}

// A pack that fails as a whole is bisected.
void Trial::run_packed(const Stage& stage, std::span<Trial* const> trials) {
  if (trials.size() == 1) trials[0]->run(stage);
  if (trials.size() <= 1) return;
  std::vector<const Case*> cases;
  for (const Trial* trial : trials) cases.push_back(trial->case_);
  if (const auto runs = trials[0]->target_->run_packed(stage, cases)) {
    for (size_t i = 0; i < trials.size(); ++i) trials[i]->judge_run(stage, runs->at(i));
    return;
  }
  run_packed(stage, trials.first(trials.size() / 2));
  run_packed(stage, trials.subspan(trials.size() / 2));
}

std::optional<Failure> first_failure(Target& target, const Case& test_case) {
  std::optional<Evaluation> expected = oracle_for(target, test_case).expect(test_case);
  if (!expected) return std::nullopt;
  Trial trial(target, test_case, *std::move(expected));
  trial.run_all();
  return trial.failure();
}

}  // namespace tensorsift
