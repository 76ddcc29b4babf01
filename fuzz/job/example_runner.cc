#include "fuzz/job/example_runner.h"

#include <absl/cleanup/cleanup.h>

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

std::optional<Failure> ExampleRunner::failure_of(const Case& program, bool is_whole) {
  ++status_.heartbeat;
  std::optional<Evaluation> expected = measured_oracle(target_).expect(program);
  if (!expected) return std::nullopt;
  Trial trial(target_, program, *std::move(expected));
  trial.run_leaves();
  Tally& tally = status_.tally;
  ++tally.cases;
  ++tally.valid;
  tally.compiled += trial.ran_compiled();
  // That its layers are right says nothing of `f`.
  if (is_whole) {
    const bool is_suspect = !trial.failure() && trial.suspicion();
    tally.reached += trial.failure() || (trial.reached_leaf() && !is_suspect);
    tally.declined += trial.was_declined();
    tally.inconclusive += is_suspect;
  }
  return trial.failure();
}

void ExampleRunner::submit_wrong_parts(std::optional<Hit>& rest) {
  std::vector<Part> parts = parts_of(target_, *examples_, rest->test_case);
  const auto name_of = [](const Part& part) { return label_of(part.program.body[0]); };
  const auto is_known = [&](const Part& part) { return wrong_parts_.contains(name_of(part)); };
  std::vector<Part> in_order;
  std::ranges::copy_if(parts, std::back_inserter(in_order), is_known);
  std::ranges::remove_copy_if(parts, std::back_inserter(in_order), is_known);
  std::vector<Node> left_eager;
  for (const Part& part : in_order) {
    if (!rest || Clock::now() > status_.minimizing_end.load()) return;
    Case alone = with_ordinary_call(part.program, target_.dialect());
    std::ranges::copy(left_eager, std::back_inserter(alone.preamble));
    const std::optional<Failure> failure = failure_of(alone, false);
    if (!failure) continue;
    hits_.submit(up_to(alone, *failure), *failure);
    wrong_parts_.insert(name_of(part));
    if (part.leaving_it_eager.empty()) return rest.reset();
    // What still fails then has another bug.
    rest->test_case.preamble.push_back(left_eager.emplace_back(given_code(part.leaving_it_eager)));
    rest->failure = failure_of(rest->test_case, false);
    if (!rest->failure) rest.reset();
  }
}

void ExampleRunner::search(const Case& program, bool is_whole) {
  const std::optional<Failure> failure = failure_of(program, is_whole);
  if (!failure) return;
  std::optional<Hit> rest = Hit{up_to(program, *failure), failure};
  // As in any triage, the end of the search must not cut a step short and lose the hit.
  status_.is_triaging = true;
  const absl::Cleanup back_to_search = [this] { status_.is_triaging = false; };
  submit_wrong_parts(rest);
  if (rest) hits_.submit(rest->test_case, *rest->failure);
}

void ExampleRunner::run_next() {
  if (wholes_.empty()) start();
  if (!first_.empty()) {
    search(first_.front(), true);
    return first_.pop_front();
  }
  const bool takes_a_part = !parts_.empty() && choices_.percent(kPartPercent);
  std::deque<ExampleVariants>& pool = takes_a_part ? parts_ : wholes_;
  ExampleVariants& variants = pool[choices_.below(pool.size())];
  const std::optional<Case> program = variants.next_with_calls();
  if (!takes_a_part) idle_turns_ = program ? 0 : idle_turns_ + 1;
  if (idle_turns_ > kMostIdleTurns)
    throw UserError("eager takes no variation of the inputs: " + variants.refusal());
  if (program) search(*program, !takes_a_part);
}

}  // namespace tensorsift
