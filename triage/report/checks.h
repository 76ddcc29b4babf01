// How a command ended, as a list of checks. JUnit and the job summary both show this list, so
// neither can disagree with the exit status.
#pragma once

#include "triage/report/report.h"

namespace tensorsift {

struct GateCheck {
  enum class Status : uint8_t { kPassed, kSkipped, kFailed, kError };

  std::string group;
  std::string name;  // The same on every run, so that CI can follow its history.
  Status status = Status::kPassed;
  std::string message;
  std::optional<Cause> cause;  // If it is a finding.
  bool is_property = false;
};

// The run itself, then its properties, then its findings. Some check has failed if and only if the
// exit status is 1, and is an error if and only if it is 2.
std::vector<GateCheck> checks_of(const Conclusion& conclusion);

// The finding's reproducer, or the reason why it cannot be read.
std::string reproducer_of(const Conclusion& conclusion, const Finding& finding);

}  // namespace tensorsift
