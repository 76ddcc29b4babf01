#include "triage/minimize/reduce.h"

#include "base/user_error.h"
#include "triage/identity/signature.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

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

Reduced as_it_stands(Tester& tester, const Case& test_case, Failure failure) {
  failure.pass = tester.breaking_pass(test_case, failure.stage);
  return {{print_snippet(test_case, tester.dialect()), test_case.dynamic},
          failure,
          title_of(failure, test_case, evaluate(test_case, tester.dialect())),
          test_case.statement_count(),
          test_case};
}

Reduced reduce_case(Tester& tester, const std::string& stage, Minimizer& minimizer) {
  minimizer.shrink_all();
  const Case tidy = with_tidy_names(minimizer.best());
  const std::optional<Failure> failure = tester.first_failure(tidy);
  return failure ? as_it_stands(tester, tidy, *failure)
                 : as_it_stands(tester, minimizer.best(), {stage, minimizer.divergence()});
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
  TargetTester tester(target);
  Minimizer minimizer(*file.lifted, lifted->divergence, target.dialect(), tester.check_for(*lifted),
                      deadline, tester.packed_check_for(*lifted));
  return reduce_case(tester, lifted->stage, minimizer);
}

}  // namespace tensorsift
