// How a job tells the supervisor what it has made of a hit, and learns of the findings so far.
#pragma once

#include "triage/baseline_target.h"
#include "triage/investigation.h"

namespace tensorsift {

// The findings of one campaign folder.
struct FolderFindings {
  Path folder;
  std::string run;
  std::vector<Finding> findings;

  bool operator==(const FolderFindings&) const = default;
};

// What the supervisor publishes.
struct Bulletin {
  std::map<InBaseline, FolderFindings> folders;
  std::set<Pattern> costly_patterns;

  bool operator==(const Bulletin&) const = default;
};

struct JobResult {
  Path hit;  // Its file in the queue.
  InBaseline folder = InBaseline::kRight;
  HitOutcome outcome;  // Without what only the job needs: the reduced case and the rest.
  Path staging;
  std::string error;  // Why there is no outcome, if there is none.
};

// Files in a scratch folder. The supervisor makes one before its jobs, which inherit it.
class TriageLink {
 public:
  explicit TriageLink(const Path& scratch);

  // For the supervisor. `record` gives the id of the finding, if that is new.
  void publish(Bulletin bulletin);
  bool answer_jobs(const std::function<std::string(const JobResult&)>& record);

  // For a job. `send` waits for the answer.
  const Bulletin& bulletin();
  int64_t revision() const { return revision_; }
  std::string send(const JobResult& result) const;

 private:
  Path folder_;
  std::atomic<int64_t>& revision_;
  int64_t own_revision_ = 0;
  Bulletin bulletin_;
};

}  // namespace tensorsift
