// The files through which jobs hand hits to the supervisor, and learn of its findings.
#pragma once

#include "triage/triage.h"

namespace tensorsift {

class Exchange {
 public:
  explicit Exchange(const Path& scratch);

  void submit(const Hit& hit);
  // The hit that promises most for the least work: a rare kind of hit before a common one, and
  // a short case before a long one.
  std::optional<Hit> take();
  size_t pending() const;

  void publish(const std::set<Pattern>& patterns);
  // Nothing unless they have been published anew.
  std::optional<std::set<Pattern>> fresh_patterns();

 private:
  Path hits_;
  Path patterns_;
  std::map<std::string, int> submitted_;
  int64_t serial_ = 0;
  std::filesystem::file_time_type patterns_read_ = std::filesystem::file_time_type::min();
};

}  // namespace tensorsift
