// Runs a job's cases, counts them, learns refusals, and hands on what diverges.
#pragma once

#include "fuzz/job/hit_queue.h"
#include "fuzz/job/job.h"
#include "fuzz/job/job_status.h"

namespace tensorsift {

class CaseRunner {
 public:
  CaseRunner(Target& target, Profile& profile, JobStatus& status, const JobSettings& settings);

  // Runs the eager stage. Nothing if the case is not one for this profile, or needs no more runs.
  std::optional<Trial> begin(const Case& test_case);
  void end(const Trial& trial);

  // Whether the job should run no more cases.
  bool is_done() const;
  // If so, the clock must not decide what runs.
  bool is_repeatable() const { return is_repeatable_; }
  Target& target() { return target_; }
  const Profile& profile() const { return profile_; }

 private:
  void wait_for_triage();
  void learn_of_findings();
  void submit(const Case& test_case, const Failure& failure);
  bool submit_wrong_step(const Trial& trial);

  Target& target_;
  Profile& profile_;
  JobStatus& status_;
  HitQueue hit_queue_;
  Clock::time_point campaign_start_;
  bool is_repeatable_;
  Deadline next_refresh_;
};

}  // namespace tensorsift
