#include "triage/minimize/reduce_file.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "targets/lifting.h"
#include "targets/measured/measured_oracle.h"
#include "triage/identity/signature.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

class FileReduction {
 public:
  FileReduction(Target& target, const LoadedFile& file, const Failure& failure, Deadline deadline)
      : target_(target), file_(file), failure_(failure), deadline_(deadline), tester_(target) {}

  std::vector<Reduced> run() && {
    forms_ = {{file_.source, failure_, title_of(failure_, {}, {})}};
    if (reduce_by_reference(file_.lifted)) return std::move(forms_);
    // A model's layers come apart best in a trace, but a tracer's bug needs the Python.
    const std::optional<OpaqueCase> flat = trace_of(forms_.front());
    if (!reduce_by_measuring(flat) && reduce_by_measuring(lift_opaque(target_, file_.source)) &&
        !flat)
      reduce_by_measuring(trace_of(forms_.front()));
    if (forms_.size() > 1) reduce_by_reference(lift(target_, forms_.front().source.text));
    return std::move(forms_);
  }

 private:
  std::optional<OpaqueCase> trace_of(const Reduced& form) {
    if (file_.has_expected) return std::nullopt;
    return trace(target_, form.source, form.failure.divergence.call);
  }

  // A compiler may raise all its errors as one class, from one place.
  bool is_the_same(const Divergence& other) const {
    return is_same_failure(other, failure_.divergence) &&
           normalized_error(other) == normalized_error(failure_.divergence);
  }

  Check check(const std::function<bool(const Case&, const Divergence&)>& admits) {
    return [this, admits, on_stage = tester_.check_for(failure_)](const Case& candidate,
                                                                  Evaluation expected) {
      const CheckResult result = on_stage(candidate, std::move(expected));
      const bool has_drifted = result.failed() && !(is_the_same(result.divergence()) &&
                                                    admits(candidate, result.divergence()));
      return has_drifted ? CheckResult::unknown("it fails in another way") : result;
    };
  }

  bool reduce_by_reference(const std::optional<Case>& lifted) {
    // The lifted case, printed afresh, may miss a detail of the original's spelling.
    const std::optional<Failure> failure = lifted ? first_failure(target_, *lifted) : std::nullopt;
    if (!failure || failure->stage != failure_.stage || !is_the_same(failure->divergence))
      return false;
    Minimizer minimizer(*lifted, failure->divergence, target_.dialect(),
                        check([](const Case&, const Divergence&) { return true; }), deadline_,
                        tester_.packed_check_for(*failure));
    forms_.insert(forms_.begin(), reduce_case(tester_, failure->stage, minimizer));
    return true;
  }

  bool reduce_by_measuring(const std::optional<OpaqueCase>& opaque) {
    if (!opaque || Clock::now() > deadline_) return false;
    const Check same = check([&](const Case& candidate, const Divergence& seen) {
      // Any change to what `f` computes would differ from `expected()`, bug or no bug.
      const Divergence& first = failure_.divergence;
      if (file_.has_expected && (seen.expected != first.expected || seen.actual != first.actual))
        return false;
      const std::string text = source_of(candidate, target_.dialect()).text;
      return std::ranges::all_of(opaque->settings, [&text](const std::string& line) {
        return absl::StrContains(text, line);
      });
    });
    const Oracle oracle = measured_oracle(target_);
    std::optional<Evaluation> expected = oracle.expect(opaque->test_case);
    if (!expected) return false;
    const CheckResult result = same(opaque->test_case, *std::move(expected));
    if (!result.failed()) return false;
    Minimizer minimizer(opaque->test_case, result.divergence(), oracle, same, deadline_);
    if (file_.has_expected) {
      minimizer.attempt(without_dead_code(opaque->test_case));
    } else {
      minimizer.shrink_all();
    }
    const Case& best = minimizer.best();
    const Failure failure{failure_.stage, minimizer.divergence()};
    forms_.insert(forms_.begin(), {source_of(best, target_.dialect()), failure,
                                   title_of(failure, best, {}), best.statement_count()});
    return true;
  }

  Target& target_;
  const LoadedFile& file_;
  const Failure& failure_;
  Deadline deadline_;
  TargetTester tester_;
  std::vector<Reduced> forms_;
};

}  // namespace

std::vector<Reduced> reduce_file(Target& target, const LoadedFile& file, const Failure& failure,
                                 Deadline deadline) {
  return FileReduction(target, file, failure, deadline).run();
}

}  // namespace tensorsift
