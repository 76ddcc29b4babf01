#include "triage/minimize/reduce.h"

#include "triage/identity/signature.h"
#include "triage/minimize/edits.h"

namespace tensorsift {

Reduced as_it_stands(Tester& tester, const Case& test_case, Failure failure) {
  failure.pass = tester.breaking_pass(test_case, failure.stage);
  return {source_of(test_case, tester.dialect()), failure,
          title_of(failure, test_case,
                   test_case.is_measured() ? Evaluation{} : evaluate(test_case, tester.dialect())),
          test_case.statement_count(), test_case};
}

Reduced reduce_case(Tester& tester, const std::string& stage, Minimizer& minimizer) {
  minimizer.shrink_all();
  // Its printer gives the names.
  if (minimizer.best().is_python())
    return as_it_stands(tester, minimizer.best(), {stage, minimizer.divergence()});
  const Case tidy =
      minimizer.best().is_catalogued ? minimizer.best() : with_tidy_names(minimizer.best());
  const std::optional<Failure> failure = tester.first_failure(tidy);
  return failure ? as_it_stands(tester, tidy, *failure)
                 : as_it_stands(tester, minimizer.best(), {stage, minimizer.divergence()});
}

}  // namespace tensorsift
