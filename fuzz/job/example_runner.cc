#include "fuzz/job/example_runner.h"

#include <algorithm>

#include "base/user_error.h"
#include "catalogue/program.h"
#include "targets/measured/measured_oracle.h"

namespace tensorsift {
namespace {

// A layer alone takes sizes and values that the whole would never give it.
constexpr int kPartPercent = 35;
constexpr int kMostIdleTurns = 40;
constexpr double kOrdinaryRange = 4;

// A recipe has only the range of what the layer got, and may miss the values that its bug needs.
Case with_ordinary_call(Case part, const Dialect& dialect) {
  const Case ordinary = with_inputs(part, dialect, [](Input& input) {
    if (input.selects || is_integral(input.dtype)) return;
    input.low = input.low < 0 ? -kOrdinaryRange : 1 / kOrdinaryRange;
    input.high = kOrdinaryRange;
  });
  part.calls.push_back(ordinary.calls[0]);
  return part;
}

Case up_to(Case program, const Failure& failure) {
  if (!failure.divergence.is_crash_or_hang()) program.calls.resize(failure.divergence.call + 1);
  return program;
}

}  // namespace

ExampleRunner::ExampleRunner(CaseRunner& runner, JobStatus& status, HitExaminer& hits,
                             const JobSettings& settings)
    : target_(runner.target()),
      status_(status),
      hits_(hits),
      settings_(settings),
      examples_(settings.examples.get()),
      choices_(settings.seed + 6) {}

void ExampleRunner::start() {
  for (size_t i = settings_.index; i < examples_->given.size(); i += settings_.count)
    first_.push_back(examples_->given[i]);
  for (const Case& example : examples_->recipes) wholes_.emplace_back(target_, choices_, example);
  for (const Part& part : parts_of(target_, *examples_, examples_->given.back()))
    parts_.emplace_back(target_, choices_, part.program);
}

std::optional<Failure> ExampleRunner::failure_of(const Case& program) {
  ++status_.heartbeat;
  std::optional<Evaluation> expected = measured_oracle(target_).expect(program);
  if (!expected) return std::nullopt;
  Trial trial(target_, program, *std::move(expected));
  for (const Stage& stage : target_.stages()) {
    if (target_.is_leaf(stage)) trial.run(stage);
  }
  Tally& tally = status_.tally;
  ++tally.cases;
  ++tally.valid;
  tally.compiled += trial.ran_compiled();
  tally.reached += trial.reached_leaf();
  tally.declined += trial.was_declined();
  tally.inconclusive += !trial.failure() && trial.suspicion();
  return trial.failure();
}

bool ExampleRunner::submit_wrong_parts(const Case& program) {
  const std::vector<Part> parts = parts_of(target_, *examples_, program);
  const auto is_wrong = [this](const Part& part) {
    const Case alone = with_ordinary_call(part.program, target_.dialect());
    const std::optional<Failure> failure = failure_of(alone);
    if (failure) hits_.submit(up_to(alone, *failure), *failure);
    return failure.has_value();
  };
  const auto name_of = [](const Part& part) { return label_of(part.program.body[0]); };
  for (const Part& part : parts) {
    if (wrong_parts_.contains(name_of(part)) && is_wrong(part)) return true;
  }
  std::optional<size_t> last_wrong;
  for (size_t i = 0; i < parts.size() && !status_.should_stop; ++i) {
    const bool holds_a_wrong_one = last_wrong && i - *last_wrong <= parts[i].inner;
    if (holds_a_wrong_one || wrong_parts_.contains(name_of(parts[i])) || !is_wrong(parts[i]))
      continue;
    wrong_parts_.insert(name_of(parts[i]));
    last_wrong = i;
  }
  return last_wrong.has_value();
}

void ExampleRunner::search(const Case& program) {
  const std::optional<Failure> failure = failure_of(program);
  if (!failure) return;
  const Case head = up_to(program, *failure);
  try {
    if (submit_wrong_parts(head)) return;
  } catch (const Interrupted&) {
    hits_.submit(head, *failure);
    throw;
  }
  hits_.submit(head, *failure);
}

void ExampleRunner::run_next() {
  if (wholes_.empty()) start();
  if (!first_.empty()) {
    search(first_.front());
    return first_.pop_front();
  }
  const bool takes_a_part = !parts_.empty() && choices_.percent(kPartPercent);
  std::deque<ExampleVariants>& pool = takes_a_part ? parts_ : wholes_;
  ExampleVariants& variants = pool[choices_.below(pool.size())];
  const std::optional<Case> program = variants.next_with_calls();
  if (!takes_a_part) idle_turns_ = program ? 0 : idle_turns_ + 1;
  if (idle_turns_ > kMostIdleTurns)
    throw UserError("eager takes no variation of the inputs: " + variants.refusal());
  if (program) search(*program);
}

}  // namespace tensorsift
