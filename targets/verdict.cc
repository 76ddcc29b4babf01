#include "targets/verdict.h"

#include <algorithm>

#include "base/text.h"

namespace tensorsift {
namespace {

std::string refusal_text(const Target& target, const std::string& stage, const Error& error) {
  return target.full_name(stage) + " raises " + error.type + ": " + first_line(error.message);
}

FileJudgement measured_verdict(const Target& target, const Trial& trial) {
  if (trial.failure()) return {Verdict::kDiverge, trial.failure()};
  if (const auto& suspicion = trial.suspicion())
    return {.verdict = Verdict::kSuspect, .failure = suspicion->first, .why = suspicion->second};
  if (const auto& refusal = trial.refusal())
    return {.verdict = Verdict::kUnsupported,
            .why = refusal_text(target, refusal->first, refusal->second)};
  const bool has_a_result = std::ranges::any_of(trial.eager(), [](const CallRecord& call) {
    return call.status == CallRecord::Status::kReturned || call.raised_in_backward;
  });
  if (has_a_result || trial.expected().evidence->is_stated()) return {};
  return {.verdict = Verdict::kUnsupported,
          .why = refusal_text(target, target.eager().name, trial.eager()[0].error)};
}

FileJudgement judge_by_measuring(Target& target, const LoadedFile& file) {
  Trial trial(target, file.source);
  trial.run_all();
  FileJudgement judged = measured_verdict(target, trial);
  if (judged.verdict == Verdict::kAgree && !file.has_expected && target.stages().size() == 1) {
    judged.verdict = Verdict::kUnjudged;
    judged.why = (file.lifted ? "the reference cannot decide a call"
                              : "it is outside what the reference models") +
                 (", it has no expected(), and " + target.eager().name + " is the only stage");
  }
  return judged;
}

// A stage must still match eager where the reference has left something open or unjudged. One that
// does not promise all that the case uses may refuse it, but not get its result wrong.
std::optional<Failure> failure_beyond_reference(Target& target, const Trial& judged,
                                                const Source& source, bool has_judged_a_leaf) {
  const bool is_open = judged.was_declined() || judged.eager_judgement().unconstrained_elements > 0;
  if (target.stages().size() == 1 || (has_judged_a_leaf && !is_open)) return std::nullopt;
  const Evaluation measured = measure(target, source);
  for (const Stage& stage : target.stages()) {
    // A tracer that runs Python once is stale from its second call on, by design.
    const bool may_be_stale = judged.expected().used.has(Feature::kSideEffects);
    if (!judged.suits(stage) && (has_judged_a_leaf || may_be_stale)) continue;
    Trial trial(target, judged.test_case(), measured);
    trial.run(stage);
    const std::optional<Failure>& failure = trial.failure();
    if (!failure) continue;
    const DivergenceKind kind = failure->divergence.kind;
    using enum DivergenceKind;
    if (judged.suits(stage) || kind == kValue || kind == kGradient || kind == kShape ||
        kind == kDType)
      return failure;
  }
  return std::nullopt;
}

}  // namespace

FileJudgement judge_snippet(Target& target, const Stage& stage, const Source& source) {
  Trial trial(target, source);
  trial.run(stage);
  return measured_verdict(target, trial);
}

FileJudgement judge_file(Target& target, const LoadedFile& file) {
  // `expected()` is the author's word, so it is heard first.
  if (file.has_expected || !file.lifted) return judge_by_measuring(target, file);
  Trial trial(target, *file.lifted, evaluate(*file.lifted, target.dialect()), Steps::kHidden,
              file.source);
  trial.run_all();
  if (trial.failure()) return {Verdict::kDiverge, trial.failure(), true};
  if (trial.expected().is_inconclusive()) return judge_by_measuring(target, file);
  const bool has_judged_a_leaf = std::ranges::any_of(target.stages(), [&](const Stage& stage) {
    return target.is_leaf(stage) && trial.suits(stage);
  });
  if (auto failure = failure_beyond_reference(target, trial, file.source, has_judged_a_leaf))
    return {Verdict::kDiverge, std::move(failure)};
  if (const auto& refusal = trial.refusal())
    return {Verdict::kUnsupported, std::nullopt, true,
            refusal_text(target, refusal->first, refusal->second)};
  if (has_judged_a_leaf) return {.by_reference = true};
  return {Verdict::kUnsupported, std::nullopt, true,
          target.full_name(target.stages().back().name) +
              " does not promise all that the snippet uses"};
}

}  // namespace tensorsift
