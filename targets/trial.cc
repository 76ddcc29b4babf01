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

void Trial::begin_shortcut(const Stage& stage) {
  if (measurement() != nullptr) measurement()->shortcut = stage.shortcut;
}

void Trial::settle_shortcut(const Stage& stage) {
  if (measurement() != nullptr) measurement()->shortcut.clear();
  took_shortcut_ = !std::exchange(failure_, std::nullopt);
  if (took_shortcut_) return;
  reached_leaf_ = false;
  run(stage);
}

std::optional<Trial> begin_trial(Target& target, const Case& test_case) {
  std::optional<Evaluation> expected = oracle_for(target, test_case).expect(test_case);
  if (!expected) return std::nullopt;
  return Trial(target, test_case, *std::move(expected));
}

std::optional<Failure> first_failure(Target& target, const Case& test_case) {
  std::optional<Trial> trial = begin_trial(target, test_case);
  if (!trial) return std::nullopt;
  trial->run_all();
  return trial->failure();
}

}  // namespace tensorsift
