// Memory that a job shares with the supervisor. It outlives the job, so a crash loses nothing.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/process.h"
#include "base/shared_memory.h"
#include "triage/store/run_record.h"

namespace tensorsift {

class JobStatus {
 public:
  // One per job, shared with the children of this process.
  static JobStatus& create() { return create_shared<JobStatus>(); }

  struct Uses : OperatorCount {
    bool ran_on_one_dtype = false;
  };

  // Only the job writes these. A torn read would misstate a progress line and no more.
  Tally tally;
  // By the index of the operator in its table.
  Uses& uses_of(size_t row, DType dtype) { return counts_.at(row)[static_cast<size_t>(dtype)]; }
  // By the position of an entry in the catalogue: whether a compiler has been given it.
  std::array<bool, Catalogue::kMostEntries> compiled_entries{};
  // What has gone to the corpus of earlier runs.
  double replay_seconds = 0;
  // The job's share of `--runs`, or negative for no limit.
  int64_t quota = -1;
  // Ends its search. It still examines the hits that wait.
  std::atomic<bool> should_stop = false;
  std::atomic<Deadline> minimizing_end = Deadline::max();
  std::atomic<bool> is_triaging = false;
  // Counts up as long as the job is not stuck in the engine.
  std::atomic<int64_t> heartbeat = 0;

  // The case about to run in the job's own process; empty when there is none.
  void note_case(std::string_view text) { length_ = text.copy(text_.data(), text_.size()); }
  bool has_case() const { return length_ > 0; }
  std::string noted_case() const { return {text_.data(), length_}; }
  // The note is several cases, one a line. If the job dies of them, the next finds the one to
  // blame.
  bool holds_batch = false;

  static constexpr size_t kLargestCase = 1 << 18;

 private:
  std::array<std::array<Uses, kAllDTypes.size()>, kMostOperators> counts_;
  size_t length_ = 0;
  std::array<char, kLargestCase> text_;
};

}  // namespace tensorsift
