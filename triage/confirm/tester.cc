#include "triage/confirm/tester.h"

#include <algorithm>

#include "targets/measured/measured_oracle.h"

namespace tensorsift {
namespace {

// Each step that still hangs waits this share of the timeout, and this long at most. The reproducer
// waits for all of it.
constexpr double kTimeoutShareForHangs = 0.2;
constexpr double kSecondsForEagerHangs = 1;
// What corrupts memory hangs at times. A tracer needs a second or so for a case that is no model.
constexpr double kSecondsForTracerCrashes = 10;

}  // namespace

double timeout_share_for_crash(const Stage& stage, DivergenceKind kind, const Case& test_case) {
  const bool is_quick =
      stage.traces && !stage.packs && (test_case.is_catalogued || !test_case.has_opaque_nodes());
  if (kind != DivergenceKind::kCrash || !is_quick) return 1;
  return std::min(1.0, kSecondsForTracerCrashes / stage.timeout_seconds);
}

Oracle TargetTester::oracle_for(const Case& test_case) {
  return tensorsift::oracle_for(target_, test_case);
}

CheckResult TargetTester::run(const Stage& stage, const Case& test_case) {
  return run_check(test_case, oracle_for(test_case), [&](const Case&, Evaluation expected) {
    return run(stage, test_case, std::move(expected));
  });
}

CheckResult TargetTester::run(const Stage& stage, const Case& test_case, Evaluation expected) {
  if (workers_ == Workers::kFresh) restart();
  return check_on(target_, stage)(test_case, std::move(expected));
}

std::optional<Failure> TargetTester::first_failure(const Case& test_case) {
  if (workers_ == Workers::kFresh) restart();
  if (auto expected = suspects_an_eager_hang_ ? try_evaluate(test_case, dialect()) : std::nullopt) {
    Failure hang{target_.eager().name, {.kind = DivergenceKind::kHang}};
    const CheckResult result = check_for(hang)(test_case, *std::move(expected));
    if (result.failed() && result.divergence().kind == DivergenceKind::kHang) {
      hang.divergence = result.divergence();
      return hang;
    }
  }
  return tensorsift::first_failure(target_, test_case);
}

Check TargetTester::check_for(const Failure& failure) {
  const Stage& stage = target_.stage(failure.stage);
  double share = failure.divergence.kind == DivergenceKind::kHang ? kTimeoutShareForHangs : 1;
  if (share < 1 && !stage.compiles)
    share = std::min(share, kSecondsForEagerHangs / stage.timeout_seconds);
  return [this, share, kind = failure.divergence.kind, &stage](const Case& candidate,
                                                               Evaluation expected) {
    const double for_crash = timeout_share_for_crash(stage, kind, candidate);
    const Target::ScopedTimeout timeout(target_, std::min(share, for_crash));
    CheckResult result = run(stage, candidate, std::move(expected));
    if (result.failed() && result.divergence().kind == DivergenceKind::kHang) {
      if (for_crash < 1) return CheckResult::unknown("it gave no answer in time");
      // For the reproducer.
      Divergence hang = result.divergence();
      hang.details["seconds"] = stage.timeout_seconds;
      result = CheckResult::fail(std::move(hang));
    }
    if (result.failed() && admits_ && !admits_(candidate, stage.name))
      return CheckResult::unknown("it may not stand for the larger case");
    return result;
  };
}

PackedCheck TargetTester::packed_check_for(const Failure& failure) {
  const Stage& stage = target_.stage(failure.stage);
  // One member that raises ends the whole pack.
  const bool ends_packs =
      is_about_an_error(failure.divergence.kind) || failure.divergence.is_crash_or_hang();
  if (!stage.packs || ends_packs || workers_ == Workers::kFresh) return nullptr;
  return packed_check_on(target_, stage);
}

bool TargetTester::is_slow(const std::string& stage) const {
  return target_.stage(stage).packs || workers_ == Workers::kFresh;
}

std::string TargetTester::breaking_pass(const Case& test_case, const std::string& stage_name) {
  Stage stage = target_.stage(stage_name);
  bool was_right = false;
  for (size_t count = 0; count < stage.passes.size(); ++count) {
    stage.options["passes"] = std::to_string(count);
    const CheckResult result = run(stage, test_case);
    if (result.failed()) return was_right ? stage.passes[count - 1] : "";
    was_right = result.passed();
  }
  return was_right ? stage.passes.back() : "";
}

std::string TargetTester::blamed_stage(const Case& test_case, const std::string& stage_name) {
  Stage stage = target_.stage(stage_name);
  if (std::ranges::count(target_.stages(), stage.executor, &Stage::name) == 0)
    return target_.full_name(stage.name);
  stage.options["executor"] = target_.stage(stage.executor).parent;
  const bool is_cured = run(stage, test_case).passed();
  return target_.full_name(is_cured ? stage.executor : stage.name);
}

}  // namespace tensorsift
