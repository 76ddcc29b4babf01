#include "triage/minimize/reduce.h"

#include "base/user_error.h"
#include "triage/confirm/flakiness.h"
#include "triage/identity/signature.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

// Each step that still hangs waits this share of the timeout. The result is checked with all of it.
constexpr double kTimeoutShareForHangs = 0.2;

std::optional<Failure> compare_up_to(Target& target, const Source& source,
                                     const std::string& last) try {
  for (const Stage* stage : {&target.eager(), &target.stage(last)}) {
    const FileJudgement judged = compare_with_eager(target, *stage, source);
    if (judged.verdict == Verdict::kDiverge) return judged.failure;
    if (stage->name == last) break;
  }
  return std::nullopt;
} catch (const UserError&) {
  return std::nullopt;  // The reduction broke the snippet.
}

// Outside the case language, the worker proposes smaller syntax trees.
Reduced reduce_source(Target& target, Source source, Failure failure, Deadline deadline) {
  while (true) {
    const Json reply = target.request({{"op", "reductions"}, {"source", source.text}});
    const bool shrank = std::ranges::any_of(reply.at("candidates"), [&](const Json& text) {
      if (Clock::now() > deadline) return false;
      const Source candidate{text, source.dynamic};
      const std::optional<Failure> result = compare_up_to(target, candidate, failure.stage);
      if (!result || result->stage != failure.stage ||
          !is_same_failure(result->divergence, failure.divergence))
        return false;
      source = candidate;
      failure = *result;
      return true;
    });
    if (!shrank) return {source, failure, title_of(failure, {}, {}), reply.at("statements")};
  }
}

}  // namespace

std::string breaking_pass(Target& target, Stage stage, const Case& test_case) {
  const Evaluation expected = evaluate(test_case, target.dialect());
  bool was_right = false;
  for (size_t count = 0; count < stage.passes.size(); ++count) {
    stage.options["passes"] = std::to_string(count);
    const CheckResult result = check_on(target, stage)(test_case, expected);
    if (result.failed()) return was_right ? stage.passes[count - 1] : "";
    was_right = result.passed();
  }
  return was_right ? stage.passes.back() : "";
}

std::string blamed_stage(Target& target, const Case& test_case, const Failure& failure) {
  Stage stage = target.stage(failure.stage);
  if (std::ranges::count(target.stages(), stage.executor, &Stage::name) == 0) return stage.name;
  stage.options["executor"] = target.stage(stage.executor).parent;
  const bool is_cured =
      check_on(target, stage)(test_case, evaluate(test_case, target.dialect())).passed();
  return is_cured ? stage.executor : stage.name;
}

Check check_for(Target& target, const Failure& failure, const Admits& admits,
                bool is_intermittent) {
  const Check once = check_on(target, target.stage(failure.stage));
  const double timeout_share =
      failure.divergence.kind == DivergenceKind::kHang ? kTimeoutShareForHangs : 1;
  return [&target, timeout_share, admits, stage = failure.stage,
          on_stage = is_intermittent ? retrying(once) : once](const Case& candidate,
                                                              Evaluation expected) {
    const Target::ScopedTimeout timeout(target, timeout_share);
    CheckResult result = on_stage(candidate, std::move(expected));
    if (result.failed() && admits && !admits(candidate, stage))
      return CheckResult::unknown("it may not stand for the larger case");
    return result;
  };
}

Minimizer minimizer_for(Target& target, const Case& test_case, const Failure& failure,
                        Deadline deadline, const Admits& admits, bool is_intermittent) {
  return {test_case, failure.divergence, target.dialect(),
          check_for(target, failure, admits, is_intermittent), deadline};
}

Reduced reduce_case(Target& target, const std::string& stage, Minimizer& minimizer) {
  minimizer.shrink_all();
  Case smallest = with_tidy_names(minimizer.best());
  std::optional<Failure> failure = first_failure(target, smallest);
  if (!failure) {
    smallest = minimizer.best();
    failure = {stage, minimizer.divergence()};
  }
  failure->pass = breaking_pass(target, target.stage(failure->stage), smallest);
  return {{print_snippet(smallest, target.dialect()), smallest.dynamic},
          *failure,
          title_of(*failure, smallest, evaluate(smallest, target.dialect())),
          smallest.statement_count(),
          smallest};
}

std::optional<Reduced> reduce_file(Target& target, const LoadedFile& file, double seconds) {
  const FileJudgement judged = judge_file(target, file);
  if (judged.verdict != Verdict::kDiverge) return std::nullopt;
  const Deadline deadline = after_seconds(seconds);
  // The lifted case, printed afresh, may miss a detail of the original's spelling.
  const std::optional<Failure> lifted =
      file.lifted ? first_failure(target, *file.lifted) : std::nullopt;
  if (!lifted || lifted->stage != judged.failure->stage)
    return reduce_source(target, file.source, *judged.failure, deadline);
  Minimizer minimizer = minimizer_for(target, *file.lifted, *lifted, deadline);
  return reduce_case(target, lifted->stage, minimizer);
}

}  // namespace tensorsift
