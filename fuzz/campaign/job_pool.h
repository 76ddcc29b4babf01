// The jobs of a campaign, as the supervisor sees them: it starts, watches and replaces them.
#pragma once

#include <list>

#include "fuzz/campaign/campaign.h"
#include "fuzz/job/hit_queue.h"

namespace tensorsift {

class Crew {
 public:
  // Starts the jobs. A case that kills one goes to `exchange`.
  Crew(const CampaignSettings& settings, const Target& target, Path corpus, Exchange& exchange);

  // Ends the jobs that hang, and replaces those that have died. Throws if they cannot run.
  void tend(bool is_time_up);
  void dismiss();

  bool is_working() const;
  Tally tally() const;
  int64_t coverage() const { return coverage_.size(); }
  // Overwrites the counts of the pairs that the jobs have tested.
  void copy_counts_to(OperatorCounts& counts) const;

 private:
  struct Slot {
    int index = 0;
    Board& board = Board::create();
    Path log;
    std::optional<Process> process;
    int64_t last_heartbeat = 0;
    Clock::time_point last_alive;
  };

  void start(Slot& slot);
  double longest_silence(const Slot& slot) const;
  void bury(Slot& slot, int status, bool was_silent);

  const Target& target_;
  Exchange& exchange_;
  Coverage& coverage_ = Coverage::create();
  JobSettings job_;  // Of the next job to start.
  std::list<Slot> slots_;
  int unexplained_deaths_ = 0;
};

}  // namespace tensorsift
