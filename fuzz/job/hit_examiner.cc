#include "fuzz/job/hit_examiner.h"

#include <absl/cleanup/cleanup.h>

#include "reference/language/case_json.h"
#include "targets/measured/measured_oracle.h"
#include "triage/examination.h"
#include "triage/report/finding_details.h"
#include "triage/store/campaign_store.h"

namespace tensorsift {
namespace {

constexpr size_t kLongestHistory = 1024;
constexpr size_t kForgottenAtOnce = 64;
constexpr size_t kLargestBatch = 32;
constexpr int kMostAttempts = 2;
constexpr double kSecondsBetweenLooks = 0.1;
// Whoever tests a backend has not asked for the framework's own bugs.
constexpr double kUpstreamShare = 0.05;
constexpr double kSecondsPerUpstreamHit = 8;

}  // namespace

HitExaminer::HitExaminer(Target& target, JobStatus& status, const JobSettings& settings)
    : target_(target),
      status_(status),
      settings_(settings),
      link_(*settings.link),
      queue_(settings.corpus.parent_path(), target) {}

void HitExaminer::remember(const Case& test_case) {
  if (history_.size() == kLongestHistory + kForgottenAtOnce)
    history_.erase(history_.begin(), history_.begin() + kForgottenAtOnce);
  history_.push_back(serialize(test_case));
}

void HitExaminer::submit(const Case& test_case, const Failure& failure) {
  ++status_.tally.hits;
  const Path file = queue_.submit({test_case, failure, seconds_since(settings_.campaign_start)});
  // In the history it would end the worker, or fail any pack that it is part of.
  if (failure.divergence.is_crash_or_hang() || target_.stage(failure.stage).packs) {
    const auto recent = history_.end() - std::min(history_.size(), kLargestBatch);
    history_.erase(std::remove(recent, history_.end(), serialize(test_case)), history_.end());
  }
  claim_own(file);
  next_look_ = {};
}

// Only this job knows what ran before it.
void HitExaminer::claim_own(const Path& file) {
  if (std::optional<HitQueue::Claim> claim = queue_.claim(file)) own_.push_back(*std::move(claim));
}

std::optional<HitQueue::Claim> HitExaminer::next_claim() {
  if (own_.empty()) return queue_.claim_next();
  HitQueue::Claim claim = std::move(own_.back());
  own_.pop_back();
  return claim;
}

std::optional<std::set<Pattern>> HitExaminer::fresh_patterns() {
  if (std::exchange(steering_revision_, link_.revision()) == link_.revision()) return std::nullopt;
  return link_.bulletin().costly_patterns;
}

void HitExaminer::examine_waiting_hits(bool has_ended) {
  if (!has_ended && Clock::now() < next_look_) return;
  const absl::Cleanup back_to_search = [this, in_process = target_.runs_in_process] {
    target_.runs_in_process = in_process;
    status_.is_triaging = false;
  };
  // A crash must cost a worker, and not this job.
  target_.runs_in_process = false;
  while (std::optional<HitQueue::Claim> claim = next_claim()) {
    status_.is_triaging = true;
    if (const std::optional<Hit> rest = examine(claim->file)) claim_own(queue_.submit(*rest));
    ++status_.heartbeat;
  }
  next_look_ = settings_.is_repeatable ? Deadline::max() : after_seconds(kSecondsBetweenLooks);
}

bool HitExaminer::lies_upstream(const Hit& hit) {
  if (!target_.has_upstream() || !hit.failure) return false;
  const Stage& stage = target_.stage(hit.failure->stage);
  return stage.is_upstream || run_check(hit.test_case, oracle_for(target_, hit.test_case),
                                        check_on(target_, target_.stage(stage.parent)))
                                  .failed();
}

Deadline HitExaminer::deadline_for(const Hit& hit) const {
  // Each step costs a slow compilation, or a new worker if it still crashes.
  const bool is_expensive = !hit.failure ||
                            hit.failure->divergence.kind == DivergenceKind::kCrash ||
                            target_.stage(hit.failure->stage).packs;
  return std::min<Deadline>(status_.minimizing_end,
                            after_seconds(kSecondsPerHit * (is_expensive ? 3 : 1)));
}

std::optional<Hit> HitExaminer::examine(const Path& file) {
  const Hit hit = HitQueue::read(file);
  const bool is_upstream = lies_upstream(hit);
  if (is_upstream && !settings_.is_repeatable &&
      upstream_seconds_ > kUpstreamShare * seconds_since(settings_.campaign_start)) {
    ++status_.tally.upstream_hits;
    queue_.drop(file);
    return std::nullopt;
  }
  const absl::Cleanup charge = [this, is_upstream, start = Clock::now()] {
    upstream_seconds_ += is_upstream ? seconds_since(start) : 0;
  };
  if (!baseline_ && !settings_.baseline_python.empty())
    baseline_.emplace(target_, settings_.baseline_python);
  JobResult result{.hit = file, .staging = staging_folder(target_)};
  auto history = std::span(history_).last(std::min(history_.size(), kLongestHistory));
  // The hit itself comes last, unless the rest of its pack does.
  if (!history.empty() && history.back() == serialize(hit.test_case))
    history = history.first(history.size() - 1);
  try {
    if (queue_.count_attempt(file) > kMostAttempts)
      throw std::runtime_error("its examination has ended the job twice");
    if (baseline_) result.folder = baseline_->verdict_on(hit);
    const FolderFindings& stored = link_.bulletin().folders.at(result.folder);
    const auto case_of = [&stored](const Finding& finding) {
      return read_stored_case(stored.folder, finding);
    };
    result.outcome = tensorsift::examine(
        hit, {.target = target_,
              .earlier = {stored.findings, case_of, stored.run},
              .admits = baseline_ ? baseline_->keeping_to(result.folder) : nullptr,
              .deadline = is_upstream ? after_seconds(kSecondsPerUpstreamHit) : deadline_for(hit),
              .history = history});
  } catch (const FatalError&) {
    throw;  // The hit stays in the queue.
  } catch (const std::exception& error) {
    // The other hits are still worth their triage.
    result.error = error.what();
  }
  const std::string id = link_.send(result);
  const FolderFindings& stored = link_.bulletin().folders.at(result.folder);
  const auto finding = std::ranges::find(stored.findings, id, &Finding::id);
  if (finding == stored.findings.end()) return result.outcome.rest;
  try {
    write_details(target_, stored.folder, *finding, hit.test_case, *result.outcome.reduced);
  } catch (const std::exception&) {
    // Another job's finding may have taken its place, and its folder is then gone.
    if (std::filesystem::exists(stored.folder / Finding{.id = id}.reproducer())) throw;
  }
  return std::nullopt;
}

}  // namespace tensorsift
