#include "triage/examination.h"

#include <unistd.h>

#include "reference/language/case_json.h"
#include "targets/lifting.h"
#include "triage/confirm/flakiness.h"
#include "triage/confirm/history.h"

namespace tensorsift {
namespace {

// Whether a new finding, if that is the outcome, has a reproducer that fails.
bool is_settled(Target& target, HitOutcome& outcome) {
  if (outcome.kind != HitOutcome::Kind::kFinding) return outcome.kind == HitOutcome::Kind::kRepeat;
  return prove(target, staging_folder(target), outcome.finding, *outcome.reduced,
               outcome.is_steady);
}

// What was joined may have brought in an accepted bug that has nothing to do with the hit.
bool is_beside_the_point(const HitOutcome& joined, const HitOutcome& alone) {
  return alone.kind == HitOutcome::Kind::kFinding && joined.finding.state == FindingState::kKnown &&
         !implies(joined.finding.conditions.value_or(Conditions{}), *alone.finding.conditions);
}

// The measured oracle takes eager's word. If the reference knows the minimized program, and finds
// eager wrong and the stage right, this gives that program as a hit on eager.
std::optional<Hit> as_a_bug_of_eager(Target& target, const Hit& hit, const HitOutcome& outcome) {
  const DivergenceKind kind = outcome.finding.kind;
  if (outcome.kind != HitOutcome::Kind::kFinding || !hit.test_case.is_catalogued ||
      (kind != DivergenceKind::kValue && kind != DivergenceKind::kGradient))
    return std::nullopt;
  const Reduced& reduced = *outcome.reduced;
  const std::optional<Case> lifted = lift(target, reduced.source.text);
  if (!lifted) return std::nullopt;
  const Dialect& dialect = target.dialect();
  const Trial on_eager(target, *lifted, evaluate(*lifted, dialect));
  if (!on_eager.failure()) return std::nullopt;
  const Stage& stage = target.stage(reduced.failure.stage);
  const Run run = target.run(stage, reduced.source);
  if (run.lost) return std::nullopt;
  const Judgement judged =
      judge(on_eager.expected(), run.calls, run.calls, {dialect, dialect.features_of(stage.name)});
  if (judged.divergence || judged.refused_call || judged.unconstrained_elements > 0)
    return std::nullopt;
  return Hit{*lifted, on_eager.failure(), hit.seconds};
}

}  // namespace

HitOutcome examine(const Hit& hit, const Examination& examination) {
  Target& target = examination.target;
  std::filesystem::remove_all(staging_folder(target));
  TargetTester tester(target, examination.admits);
  if (hit.failure && hit.failure->divergence.kind == DivergenceKind::kHang &&
      hit.failure->stage == target.eager().name)
    tester.suspect_an_eager_hang();
  HitOutcome outcome = investigate(tester, hit, examination.earlier, examination.deadline);
  if (const std::optional<Hit> own = as_a_bug_of_eager(target, hit, outcome)) {
    const std::set<Pattern> patterns = std::move(outcome.finding.patterns);
    outcome = investigate(tester, *own, examination.earlier, examination.deadline);
    outcome.finding.patterns.insert(patterns.begin(), patterns.end());
  }
  const bool is_done = is_settled(target, outcome) || !hit.failure || hit.test_case.is_measured();
  // A step that passed may still have corrupted the worker, and the search goes on in it.
  if (is_done && outcome.kind == HitOutcome::Kind::kFinding &&
      outcome.finding.kind == DivergenceKind::kCrash)
    target.restart();
  if (is_done) return outcome;

  std::vector<Case> history;
  history.reserve(examination.history.size());
  for (const std::string& text : examination.history) history.push_back(parse_case(text));
  std::optional<Case> whole =
      with_earlier_cases(tester, hit.test_case, hit.failure->stage, history, examination.deadline);
  // On a slow stage it is the rest of its pack that a case needs, and no state.
  const bool is_stateless = tester.is_slow(hit.failure->stage);
  // A step of minimizing may have failed only because an earlier one had corrupted the worker.
  if (!whole && !is_stateless && outcome.kind == HitOutcome::Kind::kFinding &&
      is_crash_or_hang(outcome.finding.kind))
    whole = hit.test_case;
  if (whole) {
    TargetTester fresh(
        target, examination.admits,
        is_stateless ? TargetTester::Workers::kShared : TargetTester::Workers::kFresh);
    Hit longer = hit;
    longer.test_case = *whole;
    HitOutcome joined = investigate(fresh, longer, examination.earlier, examination.deadline);
    joined.finding.patterns.merge(outcome.finding.patterns);
    if (joined.kind == HitOutcome::Kind::kFinding ||
        (joined.kind == HitOutcome::Kind::kRepeat && !is_beside_the_point(joined, outcome))) {
      is_settled(target, joined);
      outcome = std::move(joined);
    }
  }
  // The search goes on in this worker.
  if (!is_stateless) target.restart();
  return outcome;
}

Path staging_folder(const Target& target) {
  return target.settings().scratch / ("staging-" + std::to_string(getpid()));
}

void write_files(Target& target, const Path& folder, const Finding& finding, const Reduced& reduced,
                 Rounds rounds) {
  const std::string reproducer =
      reproducer_text(target, reduced.source, reduced.failure, reduced.title, rounds);
  make_folder(folder / finding.reproducer().parent_path());
  if (reduced.test_case) {
    write_file(folder / finding.stored_case(), to_json(*reduced.test_case).dump(1) + "\n");
  } else {
    write_file(folder / finding.stored_script(), reduced.source.text);
  }
  write_file(folder / finding.reproducer(), reproducer);
}

bool prove(Target& target, const Path& folder, Finding& finding, const Reduced& reduced,
           bool is_steady) {
  const Path reproducer = folder / finding.reproducer();
  const Stage& stage = target.stage(reduced.failure.stage);
  write_files(target, folder, finding, reduced);
  const Target::ScopedTimeout timeout(
      target,
      reduced.test_case ? timeout_share_for_crash(stage, finding.kind, *reduced.test_case) : 1);
  // A framework may have hundreds of findings, and its import would be most of what each costs.
  const bool imports_slowly =
      reduced.test_case && (reduced.test_case->is_measured() || !target.eager().is_native);
  if (is_steady && imports_slowly && !reduced.failure.divergence.is_crash_or_hang() &&
      reproduces_warm(target, reproducer, reduced.failure))
    return true;
  if (is_steady && reproduces(target, reproducer, reduced.failure)) return true;
  measure_rate(target, folder, stage, true, finding);
  // A steady one comes here only after a run of its reproducer that passed.
  finding.attempts += is_steady;
  // A second round would find the module's variables as the first has left them.
  const bool can_loop = reduced.is_modelled() && reduced.test_case->preamble.empty();
  if (!finding.is_intermittent() || !can_loop) return finding.failures > 0;
  write_files(target, folder, finding, reduced, Rounds::kMany);
  if (finding.failures > 0 || may_still_fail(target, reproducer, stage)) return true;
  // One that has never failed must not pass for a proof that the bug is gone.
  write_files(target, folder, finding, reduced);
  return false;
}

}  // namespace tensorsift
