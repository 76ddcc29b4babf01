// Runs a job's cases of the Python grammar, and hands on each observation that is wrong.
#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/job/hit_examiner.h"
#include "fuzz/job/job.h"
#include "fuzz/job/job_status.h"

namespace tensorsift {

// So many in a row that do not run on eager show that none will.
inline constexpr int kMostIdleCases = 100;

// What eager makes of a proposed case. Statements that cannot be loaded go, and so do those that
// read what has raised. Most that do not raise lose their handler, in which a tracer cannot resume.
// Unless `may_handle`, no statement with a `try` or a `with` stays.
std::optional<Case> settled(Target& target, Case proposed, Choices& choices,
                            bool may_handle = true);

class PythonRunner {
 public:
  PythonRunner(Target& target, Profile& profile, JobStatus& status, HitExaminer& hits,
               uint64_t seed);

  // Whether it ran, and nothing was wrong.
  bool run(const Case& proposed);

 private:
  // Nothing if it cannot be loaded, or raises on eager.
  std::optional<Trial> trial_of(const Case& test_case);
  void learn(const Case& test_case, const Run& run);
  void submit_wrong_parts(Case test_case, Failure failure);

  Target& target_;
  Profile& profile_;
  JobStatus& status_;
  HitExaminer& hits_;
  SeededChoices choices_;
  // Of the cases that handle errors, those that the tracer has taken up, and has passed over.
  int64_t taken_up_ = 1;
  int64_t passed_over_ = 0;
  int idle_cases_ = 0;
  bool has_seen_lines_ = false;
};

}  // namespace tensorsift
