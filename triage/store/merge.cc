#include "triage/store/merge.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "base/user_error.h"
#include "triage/baseline.h"

namespace tensorsift {
namespace {

namespace fs = std::filesystem;

// A campaign that is still running may remove a file at any time.
std::optional<std::string> content_of(const Path& file) {
  try {
    return read_file(file);
  } catch (const UserError&) {
    if (fs::exists(file)) throw;
    return std::nullopt;
  }
}

void copy_one(const Path& from, const Path& to) {
  const std::optional<std::string> content = content_of(from);
  if (!content) return;
  make_folder(to.parent_path());
  write_file(to, *content);
}

// For files whose name says what they hold. libFuzzer's may have been caught half written.
void complete_files(const Path& from, const Path& to, bool may_be_partial) {
  for (const Path& file : files_under(from)) {
    std::error_code missing;
    const uintmax_t size = fs::file_size(to / file, missing);
    if (missing || (may_be_partial && size < fs::file_size(from / file, missing)))
      copy_one(from / file, to / file);
  }
}

// For files named after a process, which another machine may have named alike.
void add_files(const Path& from, const Path& to) {
  for (const Path& file : files_under(from)) {
    const std::optional<std::string> content = content_of(from / file);
    if (!content) continue;
    Path copy = to / file;
    if (content_of(copy).value_or(*content) != *content)
      copy.replace_filename(file.stem().string() + "-" + id_of(*content) +
                            file.extension().string());
    if (!fs::exists(copy)) copy_one(from / file, copy);
  }
}

// An earlier merge may have brought hits that the source has examined since.
void drop_examined_hits(const Path& source, const Path& waiting) {
  const std::optional<std::string> examined = content_of(source / kExaminedFile);
  if (!examined) return;
  for (const Path& hit : files_under(waiting)) {
    if (absl::StrContains(*examined, id_of(read_file(waiting / hit)) + "\n"))
      fs::remove(waiting / hit);
  }
}

void merge_runs(CampaignStore& store, const CampaignStore& source) {
  const auto progress = [](const RunRecord& run) {
    return std::tuple(run.status != RunStatus::kRunning, run.seconds, run.tally.cases);
  };
  for (const RunRecord& run : source.runs()) {
    const RunRecord* known = store.find_run(run.id);
    if (known == nullptr || progress(*known) < progress(run)) store.save(run);
  }
}

// What one folder says of a finding.
struct FindingView {
  const Finding& finding;
  Path folder;
  const RunRecord* run;  // That which set its state, if the folder has it.

  Path files() const { return folder / finding.reproducer().parent_path(); }
  double started() const { return run != nullptr ? run->started : 0; }

  bool follows(const FindingView& other) const {
    return run != nullptr && run != other.run &&
           (other.run == nullptr || run->started >= other.run->started + other.run->seconds);
  }
  bool tested_the_same(const FindingView& other) const {
    return run != nullptr && other.run != nullptr && run->version == other.run->version &&
           run->fault == other.run->fault;
  }
  bool has_the_case_of(const FindingView& other) const {
    const Path file =
        (finding.is_script ? finding.stored_script() : finding.stored_case()).filename();
    return content_of(files() / file) == content_of(other.files() / file);
  }

  bool overrules(const FindingView& other) const {
    // That one case passes says nothing of another that fails in the same version.
    const auto supersedes = [](const FindingView& later, const FindingView& earlier) {
      return later.follows(earlier) &&
             (later.finding.still_fails() || !earlier.finding.still_fails() ||
              !later.tested_the_same(earlier) || later.has_the_case_of(earlier));
    };
    if (supersedes(*this, other) || supersedes(other, *this)) return supersedes(*this, other);
    return std::pair(finding.state, started()) > std::pair(other.finding.state, other.started());
  }
};

// Counted by run, a hit is counted once however often, and by whatever way, it is merged.
Finding with_both_counts(Finding finding, const Finding& other, const CampaignStore& store) {
  for (const auto& [run, count] : other.hits_by_run)
    finding.hits_by_run[run] = std::max(finding.hits_by_run[run], count);
  finding.hits = 0;
  for (const auto& [run, count] : finding.hits_by_run) finding.hits += count;
  finding.first_seen_seconds = std::min(finding.first_seen_seconds, other.first_seen_seconds);
  finding.patterns.insert(other.patterns.begin(), other.patterns.end());
  const RunRecord* last = store.find_run(finding.last_run);
  const RunRecord* others_last = store.find_run(other.last_run);
  if (others_last != nullptr && (last == nullptr || last->started < others_last->started))
    finding.last_run = other.last_run;
  return finding;
}

void reconcile(CampaignStore& store, const Finding& own, const CampaignStore& source,
               const Finding& arrival) {
  const FindingView ours{own, store.folder(), store.find_run(own.checked_in)};
  const FindingView theirs{arrival, source.folder(), store.find_run(arrival.checked_in)};
  const bool is_overruled = theirs.overrules(ours);
  const FindingView& winner = is_overruled ? theirs : ours;
  const FindingView& loser = is_overruled ? ours : theirs;
  const bool both_fail = own.still_fails() && arrival.still_fails();

  Finding merged = with_both_counts(own, arrival, store);
  merged.state = winner.finding.state;
  // A campaign that started afresh cannot know that it has found an old bug again.
  if (merged.state == FindingState::kNew && winner.follows(loser) &&
      (loser.finding.state == FindingState::kFixed ||
       loser.finding.state == FindingState::kRegressed))
    merged.state = FindingState::kRegressed;
  const FindingView& latest = both_fail && loser.started() > winner.started() ? loser : winner;
  merged.checked_in = latest.finding.checked_in;
  merged.attempts = winner.finding.attempts;
  merged.failures = winner.finding.failures;

  const bool are_both_proofs =
      both_fail && (ours.run == theirs.run || ours.tested_the_same(theirs));
  if (are_both_proofs ? arrival.statements < own.statements && is_same_finding(arrival, own)
                      : is_overruled) {
    copy_files(theirs.files(), ours.files());
    merged.title = arrival.title;
    merged.statements = arrival.statements;
    merged.conditions = arrival.conditions;
  } else if (ours.has_the_case_of(theirs)) {
    // A finding is saved before its details are written.
    complete_files(theirs.files(), ours.files(), false);
    if (!merged.conditions) merged.conditions = arrival.conditions;
  }
  if (merged.conditions) {
    take_ways_of(own, merged);
    take_ways_of(arrival, merged);
  }
  if (merged != own) store.save(merged);
}

// Two campaigns may each have given the plain id to another finding of one signature.
const Finding* counterpart_in(const CampaignStore& store, const Finding& arrival) {
  if (const Finding* own = store.find(arrival.id); own != nullptr && is_same_finding(*own, arrival))
    return own;
  const auto own = std::ranges::find_if(store.findings(), [&arrival](const Finding& finding) {
    return finding.conditions && arrival.conditions && is_same_finding(finding, arrival) &&
           is_same_finding(arrival, finding);
  });
  return own == store.findings().end() ? nullptr : &*own;
}

// For one that an earlier release stored, and that could else be compared with no other.
std::optional<Conditions> conditions_by_running(const Finding& finding, const CampaignStore& source,
                                                const TargetFor& target_for) {
  Target* target =
      finding.still_fails() && !finding.is_script ? target_for(finding, source) : nullptr;
  if (target == nullptr) return std::nullopt;
  TargetTester tester(*target);
  return derive_conditions(tester, finding, source.stored_case(finding));
}

// Puts two findings, and the variants of each, under the earlier of their causes.
void unite_causes(CampaignStore& store, const std::string& first_id, const std::string& second_id) {
  const Finding* first = store.find(first_id);
  const Finding* second = store.find(second_id);
  if (first == nullptr || second == nullptr || first->cause() == second->cause()) return;
  const std::set<std::string> causes = {first->cause(), second->cause()};
  std::string earliest;
  for (Finding finding : std::vector(store.findings())) {
    if (!causes.contains(finding.cause())) continue;
    if (earliest.empty()) earliest = finding.cause();
    if (finding.cause() == earliest) continue;
    finding.same_as = earliest;
    store.save(finding);
  }
}

void check_is_whole(const Finding& finding, const CampaignStore& source) {
  // The id becomes the name of a folder.
  if (!is_id(finding.id))
    throw UserError(source.folder().string() + " is damaged: '" + finding.id + "' is not an id");
  if (const Path file = source.folder() / finding.reproducer(); !fs::is_regular_file(file))
    throw UserError(source.folder().string() + " is damaged: " + file.string() + " is missing");
}

}  // namespace

std::vector<Path> files_under(const Path& folder) {
  std::vector<Path> files;
  if (!fs::is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    std::error_code gone;
    if (fs::is_regular_file(entry.symlink_status(gone)) &&
        !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return files;
}

void copy_files(const Path& from, const Path& to) {
  for (const Path& file : files_under(from)) copy_one(from / file, to / file);
}

void merge_leftovers(const Path& campaign, const Path& source, const TargetFor& target_for) {
  for (const char* hits : {"waiting", "unconfirmed"}) add_files(source / hits, campaign / hits);
  drop_examined_hits(source, campaign / "waiting");
  if (const char* name = "unrunnable.txt"; !fs::exists(campaign / name))
    copy_one(source / name, campaign / name);
  for (const char* name : kBaselineFolders) {
    if (!CampaignStore::exists_in(source / name)) continue;
    CampaignStore side_campaign(campaign / name);
    merge_into(side_campaign, CampaignStore(source / name, CampaignStore::Access::kRead),
               target_for);
  }
}

std::vector<std::string> merge_into(CampaignStore& store, const CampaignStore& source,
                                    const TargetFor& target_for) {
  for (const Finding& finding : source.findings()) check_is_whole(finding, source);
  merge_runs(store, source);
  std::vector<std::string> changed;
  std::map<std::string, std::string> ids;  // Ours, by theirs.
  for (const Finding& finding : source.findings()) {
    if (const Finding* found = counterpart_in(store, finding)) {
      const Finding own = *found;
      ids[finding.id] = own.id;
      reconcile(store, own, source, finding);
      if (store.find(own.id)->state != own.state) changed.push_back(own.id);
      continue;
    }
    Finding copy = finding;
    if (store.find(copy.id) != nullptr) copy.id = store.free_long_id(copy);
    ids[finding.id] = copy.id;
    if (!copy.conditions) copy.conditions = conditions_by_running(finding, source, target_for);
    copy.same_as = copy.still_fails() ? cause_among(store.findings(), copy) : "";
    copy_files(source.folder() / finding.reproducer().parent_path(),
               store.folder() / copy.reproducer().parent_path());
    store.save(copy);
    changed.push_back(copy.id);
  }
  for (const Finding& finding : source.findings()) {
    // One that outlives its supposed cause has been found to have its own.
    const Finding* cause =
        store.find(ids.contains(finding.same_as) ? ids[finding.same_as] : finding.same_as);
    if (cause != nullptr && (cause->still_fails() || !store.find(ids[finding.id])->still_fails()))
      unite_causes(store, cause->id, ids[finding.id]);
  }
  complete_files(source.corpus(), store.corpus(), true);
  merge_leftovers(store.folder(), source.folder(), target_for);
  return changed;
}

}  // namespace tensorsift
