#include "fuzz/cluster/relay.h"

#include <absl/strings/str_format.h>

namespace tensorsift {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsBetweenParcels = 2;

}  // namespace

Relay::Relay(Path folder, Role role) : folder_(std::move(folder)), role_(role) {
  for (const char* name : {"in", "out"}) make_folder(folder_ / name);
}

std::vector<std::string> Relay::receive(CampaignStore& store, const TargetFor& target_for) {
  std::set<Path> parcels;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / "in")) {
    if (!entry.path().filename().string().starts_with('.')) parcels.insert(entry.path());
  }
  std::vector<std::string> changed;
  for (const Path& folder : parcels) {
    const CampaignStore parcel(folder, CampaignStore::Access::kRead);
    std::ranges::move(merge_into(store, parcel, target_for), std::back_inserter(changed));
    // The hub has these already.
    if (role_ == Role::kNode) changed_cases(parcel.corpus());
    fs::remove_all(folder);
  }
  return changed;
}

std::vector<const Finding*> Relay::changed_findings(const CampaignStore& store) {
  std::vector<const Finding*> changed;
  for (const Finding& finding : store.findings()) {
    Sent now{finding, files_under(store.folder() / finding.reproducer().parent_path()).size()};
    if (role_ == Role::kHub) {
      // One more hit is no news to a node.
      now.finding.hits = 0;
      now.finding.hits_by_run.clear();
      now.finding.last_run.clear();
    }
    if (std::exchange(sent_findings_[finding.id], now) != now) changed.push_back(&finding);
  }
  return changed;
}

// libFuzzer writes in place, so a file may have been sent before it was whole.
std::vector<Path> Relay::changed_cases(const Path& corpus) {
  std::vector<Path> changed;
  for (const Path& file : files_under(corpus)) {
    std::error_code gone;
    const uintmax_t size = fs::file_size(corpus / file, gone);
    if (gone || size <= sent_cases_[file]) continue;
    sent_cases_[file] = size;
    changed.push_back(file);
  }
  return changed;
}

void Relay::send(const CampaignStore& store) {
  if (Clock::now() < next_sending_) return;
  send_changes(store, false);
  next_sending_ = after_seconds(kSecondsBetweenParcels);
}

void Relay::send_last(const CampaignStore& store) { send_changes(store, true); }

void Relay::send_changes(const CampaignStore& store, bool is_last) {
  const std::vector<const Finding*> findings = changed_findings(store);
  const std::vector<Path> cases = changed_cases(store.corpus());
  std::vector<const RunRecord*> runs;
  for (const RunRecord& run : store.runs()) {
    // A finding's state cannot be weighed without its run. Nodes need no other runs.
    const bool dates_a_finding = std::ranges::count(findings, run.id, &Finding::checked_in) > 0;
    const bool has_gone_on = std::exchange(sent_runs_[run.id], run.seconds) != run.seconds;
    if (dates_a_finding || (role_ == Role::kNode && (has_gone_on || is_last))) runs.push_back(&run);
  }
  if (findings.empty() && cases.empty() && runs.empty() && !is_last) return;

  const Path partial = folder_ / "out" / ".partial";
  fs::remove_all(partial);
  {
    CampaignStore parcel(partial);
    for (const RunRecord* run : runs) parcel.save(*run);
    for (const Finding* finding : findings) {
      const Path files = finding->reproducer().parent_path();
      copy_files(store.folder() / files, partial / files);
      parcel.save(*finding);
    }
    for (const Path& file : cases)
      write_file(parcel.corpus() / file.filename(), read_file(store.corpus() / file));
  }
  if (is_last)
    merge_leftovers(partial, store.folder(),
                    [](const Finding&, const CampaignStore&) { return nullptr; });
  fs::rename(partial, folder_ / "out" / absl::StrFormat("%09d", ++parcels_));
}

}  // namespace tensorsift
