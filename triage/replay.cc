// The part of Triage that runs earlier findings again: the store's, and those known from a file.
#include <algorithm>

#include "base/user_error.h"
#include "triage/confirm/flakiness.h"
#include "triage/confirm/reproducer.h"
#include "triage/report/finding_details.h"
#include "triage/triage.h"

namespace tensorsift {
namespace {

// With earlier findings, for each that is accepted. Start-up must stay linear in their number.
constexpr size_t kMostComparisons = 64;
constexpr const char* kFailsOtherwise = "its case fails in another way";
constexpr const char* kNotRun = "its stage is not run";
constexpr const char* kCannotRun = "its case cannot run on this version";
constexpr const char* kNeverReproduced = "it has failed only after other cases";
constexpr const char* kMayStillDiffer = "its stages may still differ";
constexpr const char* kRefused = "the framework refuses its case";

// One run of a stored case or script.
struct Rerun {
  std::optional<Failure> failure;
  std::string doubt;  // Why passing would show nothing. Empty if it would.
  bool was_refused = false;
};

Rerun rerun_case(Target& target, const Stage& stage, const Case& test_case) try {
  std::optional<Trial> trial = begin_trial(target, test_case);
  if (!trial) return {.doubt = kCannotRun};
  trial->run_all();
  // A snippet that was blamed on its executor runs only where its own stage is selected too.
  const auto runs_it = [&](const Stage& other) {
    return (&other == &stage || other.executor == stage.name) &&
           (other.parent.empty() || trial->suits(other));
  };
  const auto runner = std::ranges::find_if(target.stages(), runs_it);
  const auto failed =
      trial->failure() ? std::ranges::find(target.stages(), trial->failure()->stage, &Stage::name)
                       : target.stages().end();
  Rerun rerun{.failure = trial->failure(), .was_refused = trial->refused_call() == 0};
  if (runner == target.stages().end() || runner > failed)
    rerun.doubt = rerun.failure ? kFailsOtherwise : kNotRun;
  if (!rerun.failure && trial->suspicion()) rerun.doubt = kMayStillDiffer;
  return rerun;
} catch (const UserError&) {
  // Such as an input of a dtype that this version lacks. The search can do without it.
  return {.doubt = kCannotRun};
}

Rerun rerun_script(Target& target, const Stage& stage, const Source& source) try {
  const FileJudgement judged = judge_snippet(target, stage, source);
  // No other finding takes over from a script that fails in another way, as one does from a case.
  if (judged.verdict == Verdict::kDiverge) return {judged.failure, kFailsOtherwise};
  if (judged.verdict == Verdict::kSuspect) return {.doubt = kMayStillDiffer};
  return {.was_refused = judged.verdict == Verdict::kUnsupported};
} catch (const UserError&) {
  return {.doubt = kCannotRun};
}

bool shows(const Rerun& rerun, const Finding& finding, const Target& target) {
  const std::optional<Failure>& failure = rerun.failure;
  return failure && failure->divergence.kind == finding.kind &&
         (target.full_name(failure->stage) == finding.stage ||
          target.full_name(target.stage(failure->stage).executor) == finding.stage);
}

// Why a case that does not show its finding is no proof that it is gone. Empty if it is.
std::string doubt_about(const Rerun& rerun, std::optional<DivergenceKind> kind,
                        const AdapterOptions& needed, const Target& target) {
  if (!rerun.doubt.empty()) return rerun.doubt;
  // A clean error mends these kinds, but says nothing of a result.
  const bool is_about_errors = kind && (is_crash_or_hang(*kind) || is_about_an_error(*kind));
  if (rerun.was_refused && !is_about_errors) return kRefused;
  return std::ranges::includes(target.settings().options, needed) ? ""
                                                                  : "it was found with an --option";
}

}  // namespace

void Triage::replay_findings() {
  // An adapter may lie in another folder than it did, as on another machine.
  for (Finding finding : std::vector(store_.findings())) {
    const Stage* stage = stage_named(finding.stage);
    if (stage == nullptr || finding.stage == target_.full_name(stage->name)) continue;
    finding.stage = target_.full_name(stage->name);
    store_.save(finding);
  }
  // Beforehand too, as the run may be interrupted.
  restate_accepted();
  for (const KnownEntry& entry : known_.entries)
    note_verdict(entry.id, KnownStatus::kUnchecked, "the run ended first");
  // Replaying may add findings, and those need no replay.
  for (size_t i = 0, count = store_.findings().size(); i < count; ++i) replay(store_.findings()[i]);
  for (const KnownEntry& entry : known_.entries) {
    if (store_.find(entry.id) == nullptr) replay(entry);
  }
  // Only now, as what it meets may be another of them.
  for (const auto& [finding, test_case, failure] : std::exchange(to_look_beside_, {})) {
    TargetTester tester(target_);
    if (const std::optional<Hit> hit = look_beside(tester, finding, test_case, failure))
      process(*hit);
  }
  restate_accepted();
}

// A finding may be known through another that covers it, whose state was settled after its own.
void Triage::restate_accepted() {
  for (Finding finding : std::vector(store_.findings())) {
    if (!finding.depends_on_known() || !is_on_target(finding)) continue;
    const FindingState state = failing_state(finding);
    if (std::exchange(finding.state, state) != state) store_.save(finding);
  }
}

void Triage::replay(Finding finding) {
  const Stage* stage = stage_named(finding.stage);
  if (stage == nullptr) return note_verdict(finding.id, KnownStatus::kUnchecked, kNotRun);
  const Path& folder = store_.folder();
  const Case test_case = finding.is_script ? Case{} : store_.stored_case(finding);
  const Source script{finding.is_script ? read_file(folder / finding.stored_script()) : ""};
  const auto run_once = [&] {
    return finding.is_script ? rerun_script(target_, *stage, script)
                             : rerun_case(target_, *stage, test_case);
  };
  const Rerun rerun = run_once();
  bool fails = shows(rerun, finding, target_);
  const bool fails_otherwise = !fails && rerun.failure && !finding.is_script;
  const Path reproducer = folder / finding.reproducer();
  std::string doubt =
      fails ? "" : doubt_about(rerun, finding.kind, options_of(finding, store_), target_);
  if (!fails && finding.is_intermittent() && finding.failures == 0 &&
      rounds_of(reproducer) == Rounds::kOne)
    doubt = kNeverReproduced;
  if (doubt.empty()) {
    // One run is no ground for a change of state.
    const bool was_flaky = finding.is_intermittent();
    const bool is_steady = (!was_flaky && fails == finding.still_fails()) ||
                           keeps_giving(fails, is_crash_or_hang(finding.kind),
                                        [&] { return shows(run_once(), finding, target_); });
    if (was_flaky || !is_steady) {
      const bool seen_failing = fails || !is_steady;
      const Finding before = finding;
      try {
        measure_rate(target_, folder, *stage, seen_failing, finding);
        fails = seen_failing || finding.failures > 0 || may_still_fail(target_, reproducer, *stage);
      } catch (const UserError&) {
        // An old reproducer that no longer runs shows no cure, and is no reason not to search.
        finding = before;
        fails = seen_failing || before.still_fails();
      }
    }
    // If it outlives the finding that it was taken for, it had a cause of its own.
    if (const Finding* first = store_.find(finding.same_as);
        first != nullptr && fails && !first->still_fails())
      finding.same_as.clear();
    finding.state = fails ? failing_state(finding) : FindingState::kFixed;
    save(finding);
  } else {
    note_verdict(finding.id, KnownStatus::kUnchecked, doubt);
  }
  if (fails_otherwise && !(finding.still_fails() && finding.is_intermittent())) {
    note_verdict(finding.id, KnownStatus::kUnchecked, kFailsOtherwise);
    process({test_case, rerun.failure});
  }
  if (!finding.is_script && shows(rerun, finding, target_))
    to_look_beside_.push_back({finding, test_case, *rerun.failure});
  // It has none if it came from a known file, or if its run was killed.
  const Path issue = folder / finding.reproducer().replace_filename(kIssueFile);
  if (finding.fails_the_run() && shows(rerun, finding, target_) &&
      !std::filesystem::exists(issue)) {
    TargetTester tester(target_);
    write_details(target_, folder, finding, test_case,
                  finding.is_script ? Reduced{script, *rerun.failure, finding.title}
                                    : as_it_stands(tester, test_case, *rerun.failure));
  }
}

void Triage::replay(const KnownEntry& entry) {
  if (!entry.test_case)
    return note_verdict(entry.id, KnownStatus::kUnchecked, "not met, and it has no `case`");
  const Stage* stage = stage_named(entry.stage);
  if (stage == nullptr) return note_verdict(entry.id, KnownStatus::kUnchecked, kNotRun);
  const Case& test_case = *entry.test_case;
  const Rerun rerun = rerun_case(target_, *stage, test_case);
  if (!rerun.failure) {
    std::string doubt = doubt_about(rerun, std::nullopt, entry.options, target_);
    const auto fails = [&] { return rerun_case(target_, *stage, test_case).failure.has_value(); };
    if (doubt.empty() && !keeps_giving(false, false, fails)) doubt = name_of(FindingState::kFlaky);
    return note_verdict(entry.id, doubt.empty() ? KnownStatus::kGone : KnownStatus::kUnchecked,
                        doubt);
  }
  TargetTester tester(target_);
  Reduced reduced = as_it_stands(tester, test_case, *rerun.failure);
  if (entry.conditions) reduced.title += circumstances_of(*entry.conditions);
  Finding finding = describe(tester, *reduced.test_case, reduced.failure);
  if (!entry.id.starts_with(finding.id)) {
    note_verdict(entry.id, KnownStatus::kUnchecked, kFailsOtherwise);
    process({test_case, rerun.failure});
    return;
  }
  finding.id = entry.id;
  finding.conditions = entry.conditions;
  if (failing_state(finding) != FindingState::kKnown) {
    const auto fails = [&] { return rerun_case(target_, *stage, test_case).failure.has_value(); };
    report(finding, reduced, test_case, keeps_giving(true, is_crash_or_hang(finding.kind), fails));
    return;
  }
  // A project may know hundreds, so they are spared the fresh process and the details.
  finding.title = reduced.title;
  finding.statements = reduced.statements;
  finding.state = FindingState::kKnown;
  finding.same_as = cause_among(
      std::span(store_.findings()).last(std::min(store_.findings().size(), kMostComparisons)),
      finding);
  write_files(target_, store_.folder(), finding, reduced);
  save(finding);
  to_look_beside_.push_back({finding, test_case, *rerun.failure});
}

}  // namespace tensorsift
