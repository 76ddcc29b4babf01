#include "triage/baseline.h"

#include <absl/strings/str_format.h>

namespace tensorsift {
namespace {

Json summary_of(const std::string& version, int64_t wrong_in_both, int64_t unsupported) {
  return {{"version", version}, {"wrong_in_both", wrong_in_both}, {"unsupported", unsupported}};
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
    : target_(target), store_(store), baseline_(target, python) {
  for (size_t i = 0; i < sides_.size(); ++i) {
    sides_[i] = std::make_unique<SideCampaign>(target, store.folder() / kBaselineFolders[i]);
    sides_[i]->triage.admits = baseline_.keeping_to(static_cast<InBaseline>(i));
  }
}

Baseline::~Baseline() = default;

Triage& Baseline::triage_of(InBaseline verdict) {
  return sides_.at(static_cast<size_t>(verdict))->triage;
}

void Baseline::review_findings() {
  // Both the version under test and the baseline may have changed since the last run.
  const auto restate = [this](CampaignStore& store, InBaseline fitting,
                              FindingState state_of_others) {
    for (Finding finding : std::vector(store.findings())) {
      if (!finding.still_fails() || finding.is_script || !sides_[0]->triage.is_on_target(finding))
        continue;
      const Case test_case = store.stored_case(finding);
      const std::optional<Failure> failure = first_failure(target_, test_case);
      if (!failure || baseline_.verdict_on(test_case, failure->stage) == fitting) continue;
      finding.state = state_of_others;
      store.save(finding);
    }
  };
  restate(store_, InBaseline::kRight, FindingState::kKnown);
  for (size_t i = 0; i < sides_.size(); ++i) {
    sides_[i]->triage.replay_findings();
    restate(sides_[i]->store, static_cast<InBaseline>(i), FindingState::kFixed);
  }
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
