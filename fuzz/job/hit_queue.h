// The files through which jobs hand hits to the supervisor, and learn of its findings.
#pragma once

#include "triage/triage.h"

namespace tensorsift {

// With as much of its failure as triage needs to tell a repeat.
Json to_json(const Hit& hit);
Hit hit_from_json(const Json& json);

class HitQueue {
 public:
  // Hits wait in the campaign folder, so a later run triages what this one had no time for.
  HitQueue(const Path& campaign, const Target& target);

  void submit(const Hit& hit);
  // Processes, and then drops, the hit that promises most for the least work: a rare kind of hit
  // before a common one, and a short case before a long one. False if there is none.
  bool take(const std::function<void(const Hit&)>& process);
  size_t pending() const;

  void publish(const std::set<Pattern>& patterns);
  // Nothing unless they have been published anew.
  std::optional<std::set<Pattern>> fresh_patterns();

 private:
  Path hits_;
  Path examined_;
  Path patterns_;
  std::map<std::string, int> submitted_;
  int64_t serial_ = 0;
  std::string latest_patterns_;  // As they were last written or read.
};

}  // namespace tensorsift
