#include "triage/baseline_target.h"

#include <algorithm>

#include "base/user_error.h"
#include "targets/measured/measured_oracle.h"

namespace tensorsift {
namespace {

Target start_baseline(const Target& target, const std::string& python) try {
  Target baseline(baseline_settings(target.settings(), python));
  baseline.check_itself();
  return baseline;
} catch (const UserError& error) {
  throw UserError(std::string("--baseline-python: ") + error.what());
}

}  // namespace

TargetSettings baseline_settings(TargetSettings settings, const std::string& python) {
  settings.python = python;
  settings.fault.clear();
  // The two versions must not share a compiler's cache.
  settings.scratch /= "baseline";
  make_folder(settings.scratch);
  return settings;
}

BaselineTarget::BaselineTarget(Target& target, const std::string& python)
    : target_(target), baseline_(start_baseline(target, python)) {
  baseline_.while_waiting = [this] {
    if (target_.while_waiting) target_.while_waiting();
  };
}

InBaseline BaselineTarget::verdict_on(const Case& test_case, const std::string& stage_name) {
  const auto stage = std::ranges::find(baseline_.stages(), stage_name, &Stage::name);
  std::optional<Evaluation> expected = oracle_for(baseline_, test_case).expect(test_case);
  if (stage == baseline_.stages().end() || !expected) return InBaseline::kUnsupported;
  try {
    Trial trial(baseline_, test_case, *std::move(expected));
    trial.run(*stage);
    if (trial.failure()) return InBaseline::kWrong;
    // A compiler that declines a program, as it is documented to, is not wrong, but nor is it
    // right.
    if (!trial.suits(*stage) || trial.was_declined()) return InBaseline::kUnsupported;
    return InBaseline::kRight;
  } catch (const std::runtime_error&) {
    // Such as an input of a dtype that it lacks. A baseline that no longer starts is another
    // matter.
    baseline_.request({{"op", "selfcheck"}, {"stage", baseline_.eager().name}});
    return InBaseline::kUnsupported;
  }
}

InBaseline BaselineTarget::verdict_on(const Hit& hit) {
  // Most hits are old bugs, and the job's word on the stage is enough to set them aside.
  InBaseline verdict =
      hit.failure ? verdict_on(hit.test_case, hit.failure->stage) : InBaseline::kRight;
  if (verdict == InBaseline::kRight) {
    // A job runs few stages, and triage may blame another.
    const std::optional<Failure> first = first_failure(target_, hit.test_case);
    if (first && (!hit.failure || first->stage != hit.failure->stage))
      verdict = verdict_on(hit.test_case, first->stage);
  }
  return verdict;
}

Admits BaselineTarget::keeping_to(InBaseline verdict) {
  return [this, verdict](const Case& test_case, const std::string& stage) {
    return verdict_on(test_case, stage) == verdict;
  };
}

}  // namespace tensorsift
