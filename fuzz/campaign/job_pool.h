// The jobs of a campaign, as the supervisor sees them: it starts, watches and replaces them.
#pragma once

#include <list>

#include "fuzz/campaign/campaign.h"
#include "fuzz/job/hit_queue.h"

namespace tensorsift {

class JobPool {
 public:
  // Starts the jobs. A case that kills one goes to `hit_queue`.
  JobPool(const CampaignSettings& settings, const Target& target, const Catalogue& catalogue,
          const Examples* examples, Path corpus, HitQueue& hit_queue, TriageLink& link);

  // Ends the jobs that hang, and replaces those that have died. Throws if they cannot run.
  // After `search_end` they only examine hits, and after `minimizing_end` they minimize none.
  void poll(Deadline search_end, Deadline minimizing_end);
  void stop();

  bool is_working() const;
  Tally tally() const;
  // The names in the catalogue that a compiler has been given, and the others.
  Json catalogue_reach() const;
  // The operators that a backend has only ever declined, each with the count of its programs.
  std::map<std::string, int> declined_operators() const;
  // The time of all jobs together: in all, and on hits.
  double job_seconds() const { return job_seconds_; }
  double triage_seconds() const { return triage_seconds_; }
  int64_t coverage() const { return coverage_.size(); }
  // Overwrites the counts of the pairs that the jobs have tested.
  void copy_counts_to(OperatorCounts& counts) const;
  DTypesByOperator operators_that_ran() const;

 private:
  struct Slot {
    int index = 0;
    JobStatus& status = JobStatus::create();
    Path log;
    std::optional<Process> process;
    int64_t last_heartbeat = 0;
    Clock::time_point last_alive;
  };

  using PairVisitor = std::function<void(const std::string& name, const std::string& dtype,
                                         const JobStatus::Uses& uses)>;

  void for_each_pair(const PairVisitor& visit) const;
  void start(Slot& slot);
  double longest_silence(const Slot& slot) const;
  void handle_exit(Slot& slot, int status, bool was_silent);

  const Target& target_;
  HitQueue& hit_queue_;
  Coverage& coverage_ = Coverage::create();
  JobSettings job_;  // Of the next job to start.
  std::list<Slot> slots_;
  int unexplained_deaths_ = 0;
  Clock::time_point last_poll_ = Clock::now();
  double job_seconds_ = 0;
  double triage_seconds_ = 0;
};

}  // namespace tensorsift
