// One job of a campaign: a child process in which libFuzzer drives the generator and the mutator.
#pragma once

#include "fuzz/generate/profile.h"
#include "fuzz/job/coverage.h"
#include "fuzz/job/job_status.h"
#include "fuzz/job/triage_link.h"
#include "targets/examples.h"

namespace tensorsift {

struct JobSettings {
  TargetSettings target;
  GeneratorFilter filter;
  std::shared_ptr<const Catalogue> catalogue = std::make_shared<Catalogue>();
  std::shared_ptr<const Examples> examples;  // If set, the search is around these alone.
  Declines* declines = nullptr;              // Set where the target declines many operators.
  Path corpus;
  TriageLink* link = nullptr;
  std::string baseline_python;
  uint64_t seed = 0;
  bool guided = true;  // Whether coverage picks the cases to mutate.
  Clock::time_point campaign_start;
  bool reloads_corpus = false;
  // Neither the clock nor coverage decides what runs.
  bool is_repeatable = false;
  // The jobs divide the corpus of earlier runs among them, and give it this long at most.
  int index = 0;
  int count = 1;
  std::optional<double> replay_seconds;
  std::set<size_t> crashing_cases;  // Hashes of the cases that have killed a job, and would again.
};

// Beside the corpus: the latest case that could not be run, and why.
inline constexpr const char* kUnrunnableFile = "unrunnable.txt";

// What a job exits with when it cannot go on. The last line of its log says why.
inline constexpr int kJobCannotRun = 2;

// Gives the exit status of the process, if libFuzzer does not end it first.
int run_job(const JobSettings& settings, JobStatus& status, Coverage& coverage);

// The union of what the target's last stages promise.
Features features_of(const Target& target);
// Throws UserError if the filter does not fit the target.
Profile profile_for(const Target& target, GeneratorFilter filter);
// Empty unless the target compiles and the filter allows it. Throws UserError if the filter asks
// for what it lacks.
Catalogue catalogue_for(Target& target, const GeneratorFilter& filter);

}  // namespace tensorsift
