#include "triage/triage.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/confirm/flakiness.h"
#include "triage/confirm/reproducer.h"
#include "triage/identity/traits.h"
#include "triage/report/finding_details.h"
#include "triage/store/merge.h"

namespace tensorsift {
namespace {

// Until a finding has had so many hits in a run, the search goes on around it, where other bugs of
// its operators lie.
constexpr int kFewHits = 6;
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

std::set<Pattern> Triage::costly_patterns() const {
  std::set<Pattern> patterns;
  for (const Finding& finding : store_.findings()) {
    const auto hits = finding.hits_by_run.find(run_.id);
    const Stage* stage = finding.still_fails() ? stage_named(finding.stage) : nullptr;
    const bool is_of_grammar =
        finding.conditions && std::ranges::any_of(*finding.conditions, [](const std::string& text) {
          return text.starts_with(kConstructProperty);
        });
    if (stage != nullptr && (stage->packs || is_of_grammar || is_crash_or_hang(finding.kind) ||
                             finding.is_intermittent() ||
                             (hits != finding.hits_by_run.end() && hits->second >= kFewHits)))
      patterns.insert(finding.patterns.begin(), finding.patterns.end());
  }
  patterns.erase(Pattern{});
  return patterns;
}

std::string Triage::count_hit(Finding finding) {
  ++finding.hits;
  ++finding.hits_by_run[run_.id];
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

Finding Triage::identify(Finding finding) const {
  for (const Finding& earlier : store_.findings()) {
    const bool has_its_values =
        earlier.conditions || earlier.signature != finding.signature ||
        implies(*finding.conditions, extreme_values_of(store_.stored_case(earlier)));
    if (!(has_its_values && is_same_finding(earlier, finding)) &&
        !stands_for(earlier, finding, run_.id))
      continue;
    Finding same = with_hit_of(earlier, finding, run_.id);
    if (same.still_fails()) {
      same.patterns.merge(finding.patterns);
      return same;
    }
    // Its reproducer is about to be replaced.
    same.title = finding.title;
    same.statements = finding.statements;
    same.attempts = finding.attempts;
    same.failures = finding.failures;
    same.conditions = finding.conditions;
    return same;
  }
  const std::string stem = finding.id;
  bool is_taken = store_.find(stem) != nullptr;
  for (const KnownEntry& entry : known_.entries) {
    if (!entry.id.starts_with(stem) || store_.find(entry.id) != nullptr) continue;
    // An entry with only a long id says no more than the id does.
    const bool says_enough = entry.id == stem || entry.conditions || entry.id == finding.long_id();
    if (says_enough && implies(*finding.conditions, entry.least_conditions())) {
      finding.id = entry.id;
      return finding;
    }
    is_taken |= entry.id == stem;
  }
  if (is_taken) finding.id = store_.free_long_id(finding);
  return finding;
}

// The first hit of a bug often has more than the bug needs, and minimizing cannot always tell.
std::vector<std::string> Triage::take_places(Finding& finding) const {
  std::vector<std::string> replaced;
  if (finding.is_intermittent() || failing_state(finding) != FindingState::kNew) return replaced;
  for (const Finding& narrower : store_.findings()) {
    if (!narrower.is_first_met_in(run_.id) || given_ids_.contains(narrower.id) ||
        !explains(finding, narrower))
      continue;
    take_in(finding, narrower);
    finding.hits += narrower.hits;
    finding.hits_by_run[run_.id] += narrower.hits;
    finding.first_seen_seconds = std::min(finding.first_seen_seconds, narrower.first_seen_seconds);
    finding.patterns.insert(narrower.patterns.begin(), narrower.patterns.end());
    replaced.push_back(narrower.id);
  }
  return replaced;
}

std::string Triage::add(Finding finding) {
  finding.same_as = cause_among(store_.findings(), finding);
  finding.state = failing_state(finding);
  count_hit(finding);
  if (on_new_finding) on_new_finding(*store_.find(finding.id));
  return finding.id;
}

Triage::Recorded Triage::record(const Hit& hit, const HitOutcome& outcome, const Path& staging) {
  for (const auto& [id, conditions] : outcome.derived_conditions) {
    Finding finding = *store_.find(id);
    finding.conditions = conditions;
    store_.save(finding);
  }
  if (outcome.kind == HitOutcome::Kind::kUnconfirmed) {
    keep_unconfirmed(hit);
    return {};
  }
  if (outcome.kind == HitOutcome::Kind::kRepeat) {
    std::string id = outcome.finding.id;
    // Another job's finding may have taken its place meanwhile.
    while (store_.find(id) == nullptr) id = successors_.at(id);
    Finding finding = *store_.find(id);
    finding.patterns.insert(outcome.finding.patterns.begin(), outcome.finding.patterns.end());
    if (finding.is_first_met_in(run_.id)) take_ways_of(outcome.finding, finding);
    return {count_hit(finding)};
  }
  Finding finding = identify(outcome.finding);
  if (store_.find(finding.id) != nullptr && finding.still_fails()) return {count_hit(finding)};
  copy_files(staging / outcome.finding.reproducer().parent_path(),
             store_.folder() / finding.reproducer().parent_path());
  const std::vector<std::string> replaced = take_places(finding);
  // In this order, a run that is killed in between loses no finding.
  if (!replaced.empty()) store_.save(finding);
  for (const std::string& id : replaced) {
    successors_[id] = finding.id;
    store_.remove(id, finding.id);
  }
  return {add(finding), true};
}

std::optional<std::string> Triage::process(const Hit& hit) {
  std::optional<std::string> first;
  std::optional<Hit> next = hit;
  for (bool is_first = true; next; is_first = false) {
    const EarlierFindings earlier{
        store_.findings(), [this](const Finding& finding) { return store_.stored_case(finding); },
        run_.id};
    HitOutcome outcome = examine(*next, {target_, earlier, admits, after_seconds(kSecondsPerHit)});
    const auto [id, is_new] = record(*next, outcome, staging_folder(target_));
    if (is_new)
      write_details(target_, store_.folder(), *store_.find(*id), next->test_case, *outcome.reduced);
    if (id) given_ids_.insert(*id);
    if (is_first) first = id;
    next = std::move(outcome.rest);
  }
  return first;
}

std::optional<std::string> Triage::process_script(const Source& source, const std::string& subject,
                                                  const std::string& title, double seconds,
                                                  const std::string& stage) {
  const FileJudgement judged =
      judge_snippet(target_, stage.empty() ? target_.eager() : target_.stage(stage), source);
  if (judged.verdict != Verdict::kDiverge) return std::nullopt;
  Finding finding{.kind = judged.failure->divergence.kind,
                  .stage = target_.full_name(judged.failure->stage),
                  .hits = 0,
                  .first_seen_seconds = seconds,
                  .is_script = true};
  // An adapter's folder differs between machines, and ids must not.
  const std::string rest = " | " + name_of(finding.kind) + " | " + subject;
  finding.signature = Path(finding.stage).filename().string() + rest;
  finding.id = id_of(finding.signature);
  // Released ids of an adapter's scripts have its whole path.
  const std::string released = id_of(finding.stage + rest);
  if (store_.find(released) != nullptr ||
      std::ranges::count(known_.entries, released, &KnownEntry::id) > 0)
    finding.id = released;
  if (const Finding* earlier = store_.find(finding.id)) finding = *earlier;
  const bool is_steady = keeps_giving(true, judged.failure->divergence.is_crash_or_hang(), [&] {
    const Stage& failing = target_.stage(judged.failure->stage);
    return judge_snippet(target_, failing, source).verdict == Verdict::kDiverge;
  });
  return report(std::move(finding), {source, *judged.failure, title}, {}, is_steady);
}

std::string Triage::report(Finding finding, const Reduced& reduced, const Case& original,
                           bool is_steady) {
  if (store_.find(finding.id) != nullptr && finding.still_fails()) return count_hit(finding);
  finding.title = reduced.title;
  finding.statements = reduced.statements;
  prove(target_, store_.folder(), finding, reduced, is_steady);
  add(finding);
  write_details(target_, store_.folder(), *store_.find(finding.id), original, reduced);
  return finding.id;
}

}  // namespace tensorsift
