// Op programs for the engine's GPU, many to each copy and wait.
#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/job/case_runner.h"

namespace tensorsift {

class DeviceBatches {
 public:
  // Starts CUDA if the target has stages for these batches.
  DeviceBatches(CaseRunner& runner, JobStatus& status, uint64_t seed);

  bool applies() const { return !stages_.empty(); }
  // One batch: each case on the CPU's eager stage, then all on each stage of the GPU.
  void run();
  // A CUDA error shows only at the next wait. So if a batch ended the job before this one, its
  // cases run again one at a time, and the one to blame ends this job while it is noted. Throws
  // std::runtime_error if none does.
  void trace_lost_batch();

 private:
  Case next_program();
  void run_on_gpu(std::span<Trial* const> trials);

  CaseRunner& runner_;
  JobStatus& status_;
  SeededChoices choices_;
  std::vector<const Stage*> stages_;
  std::string lost_batch_;
};

}  // namespace tensorsift
