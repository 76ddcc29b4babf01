// The hits that wait in a campaign folder. Any job may take any, and a later run takes what this
// one had no time for.
#pragma once

#include "base/file_lock.h"
#include "triage/hit.h"

namespace tensorsift {

class HitQueue {
 public:
  // While it lives, no other process takes the hit. It ends with a job that dies.
  struct Claim {
    Path file;
    std::unique_ptr<FileLock> lock;
  };

  HitQueue(const Path& campaign, const Target& target);

  Path submit(const Hit& hit);
  // Nothing if another process has it, or is done with it.
  std::optional<Claim> claim(const Path& file) const;
  // The hit that promises most for the least work: a rare kind of hit before a common one, and a
  // short case before a long one.
  std::optional<Claim> claim_next() const;
  // Gives how often this run has begun to examine the hit, with this time.
  size_t count_attempt(const Path& file) const;
  // Throws UserError if it is damaged, and sets it aside so that the next run gets past it.
  static Hit read(const Path& file);
  // For one that has been examined.
  void drop(const Path& file) const;
  size_t pending() const;

 private:
  Path hits_;
  Path examined_;
  Path locks_;
  std::map<std::string, int> submitted_;
  int64_t serial_ = 0;
};

}  // namespace tensorsift
