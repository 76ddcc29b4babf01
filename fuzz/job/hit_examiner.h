// A job's other work: between its cases it examines the hits that wait, its own first.
#pragma once

#include "fuzz/job/hit_queue.h"
#include "fuzz/job/job.h"

namespace tensorsift {

class HitExaminer {
 public:
  HitExaminer(Target& target, JobStatus& status, const JobSettings& settings);

  // Of each case that the job runs, as a later one may fail only after it.
  void remember(const Case& test_case);
  void submit(const Case& test_case, const Failure& failure);
  // Until none waits that no other job has. It looks for those of others only now and then, unless
  // the search `has_ended`.
  void examine_waiting_hits(bool has_ended = false);
  // Nothing unless they have changed since the last call.
  std::optional<std::set<Pattern>> fresh_patterns();

 private:
  void claim_own(const Path& file);
  std::optional<HitQueue::Claim> next_claim();
  // Gives the rest of a repeat, if that fails too.
  std::optional<Hit> examine(const Path& file);
  bool lies_upstream(const Hit& hit);
  Deadline deadline_for(const Hit& hit) const;

  Target& target_;
  JobStatus& status_;
  const JobSettings& settings_;
  TriageLink& link_;
  HitQueue queue_;
  std::optional<BaselineTarget> baseline_;
  // As text, which is far smaller than a tree.
  std::vector<std::string> history_;
  std::vector<HitQueue::Claim> own_;  // Kept from other jobs, which lack the history.
  Deadline next_look_;
  double upstream_seconds_ = 0;
  int64_t steering_revision_ = -1;
};

}  // namespace tensorsift
