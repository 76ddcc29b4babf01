#include "fuzz/job/case_runner.h"

#include "fuzz/generate/calls.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

// Makes the enclosure of a tensor the one value that was seen in its place.
void narrow(const Array& enclosure, const Array& seen) {
  int64_t next = 0;
  enclosure.for_each([&](Element& element) { element = seen[next++]; });
}

}  // namespace

void count_reach(const Trial& trial, Tally& tally) {
  tally.compiled += trial.ran_compiled();
  tally.reached += trial.reached_leaf();
  tally.shortcuts += trial.reached_leaf() && trial.took_shortcut();
}

CaseRunner::CaseRunner(Target& target, Profile& profile, JobStatus& status, HitExaminer& hits,
                       const JobSettings& settings)
    : target_(target),
      profile_(profile),
      status_(status),
      hits_(hits),
      is_repeatable_(settings.is_repeatable),
      declines_(settings.declines),
      packer_(is_repeatable_ ? Packer::Use::kRepeatableSearch : Packer::Use::kSearch) {
  profile_.steering.declines = declines_;
}

void CaseRunner::steer(std::set<Pattern> known) {
  profile_.constructs.set_known(known);
  profile_.steering.set_known(std::move(known));
}

bool CaseRunner::is_done() const {
  return status_.should_stop || (status_.quota >= 0 && status_.tally.cases >= status_.quota);
}

std::optional<Trial> CaseRunner::begin(const Case& test_case) {
  ++status_.heartbeat;
  std::optional<Evaluation> expected = try_evaluate(test_case, profile_.dialect);
  if (!expected || !profile_.features.covers(expected->used)) return std::nullopt;
  Tally& tally = status_.tally;
  ++tally.cases;
  hits_.remember(test_case);
  tally.inconclusive += expected->is_inconclusive();
  const bool must_raise = expected->used.has(Feature::kErrors);

  Trial trial(target_, test_case, *std::move(expected), Steps::kReported);
  const std::optional<int> refused = trial.refused_call();
  tally.unsupported += refused.has_value();
  tally.valid += !refused && !must_raise;
  tally.elements += trial.eager_judgement().elements;
  tally.unconstrained_elements += trial.eager_judgement().unconstrained_elements;
  for (const TestedUse& use : tested_uses(trial)) {
    JobStatus::Uses& uses = status_.uses_of(use.row, use.dtype);
    ++(use.was_refused ? uses.refused : uses.judged);
    uses.ran_on_one_dtype |= use.has_one_dtype && !use.was_refused;
  }
  // A wrong step is the cause of whatever goes wrong after it.
  const bool has_wrong_step = !must_raise && test_case.body.size() > 2 && !trial.eager().empty() &&
                              submit_wrong_step(trial);
  if (trial.failure() && !has_wrong_step) end(trial);
  if (trial.failure() || has_wrong_step) return std::nullopt;
  // A later call is refused for its values or dtypes, which says little about the first.
  if (!must_raise && refused.value_or(0) == 0) {
    profile_.steering.learn(
        trial.expected(),
        refused ? std::optional<int>(trial.eager()[0].steps.size()) : std::nullopt);
  }

  return trial;
}

// Judges each statement on the operands that it really got, so that enclosures do not grow.
bool CaseRunner::submit_wrong_step(const Trial& trial) {
  const Case& test_case = trial.test_case();
  std::optional<Case> suspect;
  const auto check_previous = [&](int call, int statement, const Scope& frame) {
    const std::vector<Value>& steps = trial.eager()[call].steps;
    const std::string* name =
        statement > 0 ? test_case.body[statement - 1].assigned_name() : nullptr;
    const auto variable = name != nullptr ? frame.variables.find(*name) : frame.variables.end();
    if (suspect || variable == frame.variables.end() || !variable->second.is_tensor() ||
        statement > steps.size())
      return;
    if (is_allowed(variable->second, steps[statement - 1], profile_.dialect)) {
      narrow(*variable->second.array, *steps[statement - 1].array);
    } else {
      suspect = statement_alone(test_case, statement - 1, frame);
    }
  };
  try_evaluate(test_case, profile_.dialect,
               {.before_statement = check_previous, .gradients = Gradients::kSkipped});
  std::optional<Evaluation> expected =
      suspect ? try_evaluate(*suspect, profile_.dialect) : std::nullopt;
  if (!expected) return false;
  const Trial retrial(target_, *suspect, *std::move(expected));
  if (retrial.failure()) hits_.submit(*suspect, *retrial.failure());
  return retrial.failure().has_value();
}

void CaseRunner::run_together(const Stage& stage, std::span<Trial* const> trials,
                              std::span<const Declines::Operators> operators) {
  if (declines_ == nullptr) return packer_.run(stage, trials);
  std::vector<Trial*> packed;
  for (size_t i = 0; i < trials.size(); ++i)
    declines_->is_doubtful(operators[i]) ? packer_.run(stage, *trials[i])
                                         : packed.push_back(trials[i]);
  packer_.run(stage, packed);
  for (size_t i = 0; i < trials.size(); ++i) {
    if (trials[i]->reached_leaf() || trials[i]->was_declined())
      declines_->note(operators[i], trials[i]->was_declined());
  }
}

void CaseRunner::end(const Trial& trial) {
  Tally& tally = status_.tally;
  tally.declined += trial.was_declined() && !trial.refused_call();
  count_reach(trial, tally);
  if (trial.reached_leaf()) tally.reached_calls += count_distinct_calls(trial.test_case());
  if (trial.failure()) hits_.submit(trial.test_case(), *trial.failure());
}

}  // namespace tensorsift
