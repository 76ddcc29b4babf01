#include "triage/baseline.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "base/user_error.h"

namespace tensorsift {
namespace {

Target start_baseline(const Target& target, const std::string& python) try {
  TargetSettings settings = target.settings();
  settings.python = python;
  settings.fault.clear();
  // The two versions must not share a compiler's cache.
  settings.scratch /= "baseline";
  make_folder(settings.scratch);
  Target baseline(settings);
  baseline.check_itself();
  return baseline;
} catch (const UserError& error) {
  throw UserError(std::string("--baseline-python: ") + error.what());
}

Json summary_of(const std::string& version, int64_t wrong_in_both, int64_t unsupported) {
  return {{"version", version}, {"wrong_in_both", wrong_in_both}, {"unsupported", unsupported}};
}

// A compiler that declines a program, as it is documented to, is not wrong, but nor is it right.
bool declines(Target& target, const Stage& stage, const Case& test_case) {
  return std::ranges::any_of(target.run(stage, test_case).calls,
                             [](const CallRecord& call) { return call.error.is_documented; });
}

}  // namespace

// A campaign folder with a triage of its own. An old bug can then not pass for a regression, nor
// hide one that has the same signature, and the jobs still learn to avoid it.
struct Baseline::SideCampaign {
  SideCampaign(Target& target, const Path& folder)
      : store(folder),
        run(begin_run("fuzz", target.settings(), 0)),
        triage(target, store, run, {}) {
    run.version = target.version();
    // It searches nothing itself; its row only dates the states of its findings.
    run.status = RunStatus::kFinished;
    store.save(run);
  }

  CampaignStore store;
  RunRecord run;
  Triage triage;
};

Baseline::Baseline(Target& target, CampaignStore& store, const std::string& python)
    : target_(target), store_(store), baseline_(start_baseline(target, python)) {
  baseline_.while_waiting = [this] {
    if (target_.while_waiting) target_.while_waiting();
  };
  for (size_t i = 0; i < sides_.size(); ++i) {
    sides_[i] = std::make_unique<SideCampaign>(target, store.folder() / kBaselineFolders[i]);
    sides_[i]->triage.admits = [this, i](const Case& test_case, const std::string& stage) {
      return outcome_of(test_case, stage) == static_cast<Outcome>(i);
    };
  }
}

Baseline::~Baseline() = default;

Baseline::Outcome Baseline::outcome_of(const Case& test_case, const std::string& stage_name) {
  const auto stage = std::ranges::find(baseline_.stages(), stage_name, &Stage::name);
  std::optional<Evaluation> expected = try_evaluate(test_case, baseline_.dialect());
  if (stage == baseline_.stages().end() || !expected) return Outcome::kUnsupported;
  try {
    Trial trial(baseline_, test_case, *std::move(expected));
    trial.run(*stage);
    if (trial.failure()) return Outcome::kWrong;
    if (trial.refused_call() || !trial.suits(*stage) ||
        (stage->compiles && declines(baseline_, *stage, test_case)))
      return Outcome::kUnsupported;
    return Outcome::kRight;
  } catch (const std::runtime_error&) {
    // Such as an input of a dtype that it lacks. A baseline that no longer starts is another
    // matter.
    baseline_.request({{"op", "selfcheck"}, {"stage", baseline_.eager().name}});
    return Outcome::kUnsupported;
  }
}

bool Baseline::is_right(const Case& test_case, const std::string& stage) {
  return outcome_of(test_case, stage) == Outcome::kRight;
}

bool Baseline::takes(const Hit& hit, Deadline deadline) {
  // Most hits are old bugs, and the job's word on the stage is enough to set them aside.
  Outcome outcome = hit.failure ? outcome_of(hit.test_case, hit.failure->stage) : Outcome::kRight;
  if (outcome == Outcome::kRight) {
    // A job runs few stages, and triage may blame another.
    const std::optional<Failure> first = first_failure(target_, hit.test_case);
    if (first && (!hit.failure || first->stage != hit.failure->stage))
      outcome = outcome_of(hit.test_case, first->stage);
  }
  if (outcome == Outcome::kRight) return false;
  sides_[static_cast<size_t>(outcome)]->triage.process(hit, deadline);
  return true;
}

void Baseline::review_findings() {
  // Both the version under test and the baseline may have changed since the last run.
  const auto restate = [this](CampaignStore& store, Outcome fitting, FindingState state_of_others) {
    for (Finding finding : std::vector(store.findings())) {
      if (!finding.still_fails() || finding.is_script || !sides_[0]->triage.is_on_target(finding))
        continue;
      const Case test_case = store.stored_case(finding);
      const std::optional<Failure> failure = first_failure(target_, test_case);
      if (!failure || outcome_of(test_case, failure->stage) == fitting) continue;
      finding.state = state_of_others;
      store.save(finding);
    }
  };
  restate(store_, Outcome::kRight, FindingState::kKnown);
  for (size_t i = 0; i < sides_.size(); ++i) {
    sides_[i]->triage.replay_findings();
    restate(sides_[i]->store, static_cast<Outcome>(i), FindingState::kFixed);
  }
}

std::set<Pattern> Baseline::failing_patterns() const {
  std::set<Pattern> patterns;
  for (const auto& side : sides_) patterns.merge(side->triage.failing_patterns());
  return patterns;
}

Json Baseline::summary() const {
  return summary_of(baseline_.version(), count_failing_causes(sides_[0]->store.findings()),
                    count_failing_causes(sides_[1]->store.findings()));
}

Json baseline_summary(const Path& campaign, const std::string& version) {
  const auto count = [&campaign](const char* name) {
    const Path folder = campaign / name;
    return CampaignStore::exists_in(folder)
               ? count_failing_causes(
                     CampaignStore(folder, CampaignStore::Access::kRead).findings())
               : 0;
  };
  return summary_of(version, count(kBaselineFolders[0]), count(kBaselineFolders[1]));
}

std::string baseline_text(const Json& summary) {
  return absl::StrFormat(
      "Baseline %s. Not reported, but kept under baseline/: %d wrong in both, %d that it cannot "
      "run",
      summary.at("version").get<std::string>(), summary.at("wrong_in_both").get<int64_t>(),
      summary.at("unsupported").get<int64_t>());
}

}  // namespace tensorsift
