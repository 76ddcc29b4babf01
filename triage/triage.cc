#include "triage/triage.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/confirm/flakiness.h"
#include "triage/confirm/reproducer.h"
#include "triage/identity/merged_causes.h"
#include "triage/report/finding_details.h"

namespace tensorsift {
namespace {

// With earlier findings, for each that is accepted. Start-up must stay linear in their number.
constexpr int kMostComparisons = 32;
// A case and a note each. Cases that killed a job are rarer, and have room of their own.
constexpr int kMostUnconfirmedFiles = 200;

}  // namespace

Triage::Triage(Target& target, CampaignStore& store, RunRecord& run, KnownFindings known)
    : target_(target), store_(store), run_(run), known_(std::move(known)) {
  for (const KnownEntry& entry : known_.entries) {
    if (std::ranges::count(run_.known, entry.id, &KnownVerdict::id) == 0)
      run_.known.push_back({entry.id, entry.title, KnownStatus::kUnchecked, "the run ended first"});
  }
}

const Stage* Triage::stage_named(const std::string& full_name) const {
  // As in an id, an adapter's folder does not count.
  const Path wanted = Path(full_name).filename();
  for (const Stage& stage : target_.stages()) {
    if (Path(target_.full_name(stage.name)).filename() == wanted) return &stage;
  }
  return nullptr;
}

FindingState Triage::failing_state(const Finding& finding) const {
  if (finding.state == FindingState::kFixed) return FindingState::kRegressed;
  if (is_accepted(finding, store_, known_, target_.version())) return FindingState::kKnown;
  return finding.state == FindingState::kRegressed ? FindingState::kRegressed
                                                   : finding.unaccepted_state();
}

// For a finding whose state this run has established.
void Triage::save(Finding finding) {
  finding.checked_in = run_.id;
  if (!finding.still_fails() || !finding.is_intermittent()) finding.attempts = finding.failures = 0;
  if (finding.state != FindingState::kFixed) finding.last_run = run_.id;
  store_.save(finding);
  note_verdict(finding.id, finding.still_fails() ? KnownStatus::kReproduces : KnownStatus::kGone);
}

void Triage::note_verdict(const std::string& id, KnownStatus status, const std::string& why) {
  const auto verdict = std::ranges::find(run_.known, id, &KnownVerdict::id);
  if (verdict == run_.known.end()) return;
  // That it passes here does not show that it is gone where its entry holds.
  const Finding* finding = store_.find(id);
  const bool holds_here = std::ranges::any_of(known_.entries, [&](const KnownEntry& entry) {
    const std::string device = device_of(finding != nullptr ? finding->stage : entry.stage);
    return entry.id == id && entry.limits.allow(target_.version(), device);
  });
  const bool is_beside_the_point = status == KnownStatus::kGone && !holds_here;
  verdict->status = is_beside_the_point ? KnownStatus::kUnchecked : status;
  verdict->why = is_beside_the_point ? "limited to other versions or another device" : why;
}

std::set<Pattern> Triage::failing_patterns() const {
  std::set<Pattern> patterns;
  for (const Finding& finding : store_.findings()) {
    if (finding.still_fails() && is_on_target(finding))
      patterns.insert(finding.patterns.begin(), finding.patterns.end());
  }
  patterns.erase(Pattern{});
  return patterns;
}

std::string Triage::count_hit(Finding finding, const std::optional<Pattern>& pattern) {
  ++finding.hits;
  ++finding.hits_by_run[run_.id];
  if (pattern) finding.patterns.insert(*pattern);
  save(finding);
  return finding.id;
}

void Triage::keep_unconfirmed(const Hit& hit) {
  ++run_.unconfirmed_hits;
  const Path folder = store_.folder() / kUnconfirmedFolder;
  make_folder(folder);
  const std::string prefix = hit.failure ? "diverged-" : "died-";
  const int64_t kept = std::ranges::count_if(
      std::filesystem::directory_iterator(folder),
      [&prefix](const auto& file) { return file.path().filename().string().starts_with(prefix); });
  if (kept >= kMostUnconfirmedFiles) return;
  const std::string text = serialize(hit.test_case);
  const std::string name = prefix + id_of(text);
  const std::string what = hit.failure ? target_.full_name(hit.failure->stage) +
                                             " diverged: " + name_of(hit.failure->divergence.kind) +
                                             "\n" + hit.failure->divergence.error.message
                                       : "A job died of it: " + hit.death;
  write_file(folder / (name + ".json"), text + "\n");
  write_file(folder / (name + ".txt"), target_.version() + "\n" + what + "\n");
}

std::optional<std::string> Triage::process(const Hit& hit, Deadline deadline) {
  std::optional<Failure> failure = failure_in_some_run(target_, hit.test_case);
  // Earlier cases may have doomed that worker. The next one is fresh.
  if (failure && failure->divergence.kind == DivergenceKind::kCrash)
    failure = failure_in_some_run(target_, hit.test_case);
  if (!failure) {
    keep_unconfirmed(hit);
    return std::nullopt;
  }
  Case test_case = hit.test_case;
  failure->pass = breaking_pass(target_, target_.stage(failure->stage), test_case);
  if (const Finding* repeat = repeated_by(test_case, *failure, false)) {
    const Pattern whole = pattern_of(evaluate(test_case, target_.dialect()));
    return count_hit(*repeat, whole.size() == 1 ? std::optional(whole) : std::nullopt);
  }

  Minimizer minimizer = minimizer_for(target_, test_case, *failure, deadline, admits);
  minimizer.shrink_code();
  const Pattern core = pattern_of(minimizer.best(), target_.dialect());
  Reduced reduced = reduce_case(target_, failure->stage, minimizer);
  const bool is_minimized = Clock::now() <= deadline;
  if (const Finding* repeat =
          is_minimized ? repeated_by(*reduced.test_case, reduced.failure, true) : nullptr)
    return count_hit(*repeat, core);
  const bool is_steady = fails_steadily(reduced);
  if (!is_steady) {
    // Steps were turned down for a run that passed by luck.
    Minimizer patient =
        minimizer_for(target_, *reduced.test_case, reduced.failure, deadline, admits, true);
    reduced = reduce_case(target_, reduced.failure.stage, patient);
  }
  Finding finding = describe(*reduced.test_case, reduced.failure);
  finding.first_seen_seconds = hit.seconds;
  finding.conditions = conditions_of(*reduced.test_case, reduced.failure, is_steady);
  if (!is_minimized) finding.conditions->insert(kNotMinimized);
  finding = identify(std::move(finding));
  finding.patterns.insert({core, pattern_of(*reduced.test_case, target_.dialect())});
  return report(std::move(finding), reduced, hit.test_case, is_steady);
}

std::optional<std::string> Triage::process_script(const Source& source, const std::string& subject,
                                                  const std::string& title, double seconds,
                                                  const std::string& stage) {
  const FileJudgement judged =
      compare_with_eager(target_, stage.empty() ? target_.eager() : target_.stage(stage), source);
  if (judged.verdict != Verdict::kDiverge) return std::nullopt;
  Finding finding{.kind = judged.failure->divergence.kind,
                  .stage = target_.full_name(judged.failure->stage),
                  .hits = 0,
                  .first_seen_seconds = seconds,
                  .is_script = true};
  finding.signature = finding.stage + " | " + name_of(finding.kind) + " | " + subject;
  finding.id = id_of(finding.signature);
  if (const Finding* earlier = store_.find(finding.id)) finding = *earlier;
  const Reduced reduced{source, *judged.failure, title};
  return report(std::move(finding), reduced, {}, fails_steadily(reduced));
}

// The id under which earlier findings of the same cause stand, if there are any.
std::string Triage::earlier_cause_of(const Finding& finding, const Reduced& reduced) {
  if (!reduced.test_case) return "";
  const Stage& stage = target_.stage(reduced.failure.stage);
  const Check check = check_on(target_, stage);
  int comparisons = 0;
  for (const Finding& other : store_.findings()) {
    if (!other.still_fails() || other.is_script ||
        raise_in_different_places(finding.origin, other.origin) || other.stage != finding.stage ||
        other.pass != finding.pass || other.cause() == finding.id)
      continue;
    if (covers(other, finding) || covers(finding, other)) return other.cause();
    if (finding.state == FindingState::kKnown && ++comparisons > kMostComparisons) break;
    if (have_same_cause(failing_case_of(finding, *reduced.test_case, stage.compiles),
                        failing_case_of(other, store_.stored_case(other), stage.compiles),
                        target_.dialect(), check))
      return other.cause();
  }
  return "";
}

void Triage::write_files(const Finding& finding, const Reduced& reduced, Rounds rounds) {
  const Path& folder = store_.folder();
  const std::string reproducer =
      reproducer_text(target_, reduced.source, reduced.failure, reduced.title, rounds);
  make_folder(folder / finding.reproducer().parent_path());
  if (reduced.test_case) {
    write_file(folder / finding.stored_case(), to_json(*reduced.test_case).dump(1) + "\n");
  } else {
    write_file(folder / finding.stored_script(), reduced.source.text);
  }
  write_file(folder / finding.reproducer(), reproducer);
}

bool Triage::fails_steadily(const Reduced& reduced) {
  const Stage& stage = target_.stage(reduced.failure.stage);
  return keeps_giving(true, reduced.failure.divergence.is_crash_or_hang(), [&] {
    if (!reduced.test_case)
      return compare_with_eager(target_, stage, reduced.source).verdict == Verdict::kDiverge;
    const Case& test_case = *reduced.test_case;
    return check_on(target_, stage)(test_case, evaluate(test_case, target_.dialect())).failed();
  });
}

// Leaves a reproducer that has failed in a fresh process, if one does, and notes its rate.
void Triage::prove(Finding& finding, const Reduced& reduced, bool is_steady) {
  const Path reproducer = store_.folder() / finding.reproducer();
  const Stage& stage = target_.stage(reduced.failure.stage);
  write_files(finding, reduced);
  if (is_steady && reproduces(target_, reproducer, reduced.failure)) return;
  measure_rate(target_, store_.folder(), stage, true, finding);
  // A steady one comes here only after a run of its reproducer that passed.
  finding.attempts += is_steady;
  // A second round would find the module's variables as the first has left them.
  const bool can_loop = reduced.test_case && reduced.test_case->preamble.empty();
  if (!finding.is_intermittent() || !can_loop) return;
  write_files(finding, reduced, Rounds::kMany);
  // One that has never failed must not pass for a proof that the bug is gone.
  if (finding.failures == 0 && !may_still_fail(target_, reproducer, stage))
    write_files(finding, reduced);
}

std::string Triage::report(Finding finding, const Reduced& reduced, const Case& original,
                           bool is_steady) {
  if (store_.find(finding.id) != nullptr && finding.still_fails()) return count_hit(finding);
  finding.same_as = earlier_cause_of(finding, reduced);
  finding.title = reduced.title;
  finding.statements = reduced.statements;
  prove(finding, reduced, is_steady);
  finding.state = failing_state(finding);
  count_hit(finding);
  if (on_new_finding) on_new_finding(*store_.find(finding.id));
  write_details(target_, store_.folder(), *store_.find(finding.id), original, reduced);
  return finding.id;
}

}  // namespace tensorsift
