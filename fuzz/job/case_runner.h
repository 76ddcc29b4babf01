// Runs a job's cases, counts them, learns refusals, and hands on what diverges.
#pragma once

#include "fuzz/job/hit_examiner.h"
#include "fuzz/job/job.h"
#include "fuzz/job/job_status.h"
#include "targets/packer.h"

namespace tensorsift {

// Counts how far an ended trial has come through the stages.
void count_reach(const Trial& trial, Tally& tally);

class CaseRunner {
 public:
  CaseRunner(Target& target, Profile& profile, JobStatus& status, HitExaminer& hits,
             const JobSettings& settings);

  // Runs the eager stage. Nothing if the case is not one for this profile, or needs no more runs.
  std::optional<Trial> begin(const Case& test_case);
  void end(const Trial& trial);
  // In packs, but for those that a backend may well decline. Each trial has its `operators`.
  void run_together(const Stage& stage, std::span<Trial* const> trials,
                    std::span<const Declines::Operators> operators);

  // Keeps the search from the findings that cost it much time.
  void steer(std::set<Pattern> known);
  // Whether the job should run no more cases.
  bool is_done() const;
  // If so, the clock must not decide what runs.
  bool is_repeatable() const { return is_repeatable_; }
  Packer& packer() { return packer_; }
  Target& target() { return target_; }
  const Profile& profile() const { return profile_; }

 private:
  bool submit_wrong_step(const Trial& trial);

  Target& target_;
  Profile& profile_;
  JobStatus& status_;
  HitExaminer& hits_;
  bool is_repeatable_;
  Declines* declines_;
  Packer packer_;
};

}  // namespace tensorsift
