// Another version of the framework, and what it does with a case that the target gets wrong.
#pragma once

#include "triage/confirm/tester.h"
#include "triage/hit.h"

namespace tensorsift {

// In the order of kBaselineFolders. Only what is right in the baseline is a campaign's finding.
enum class InBaseline : uint8_t { kWrong, kUnsupported, kRight };

TargetSettings baseline_settings(TargetSettings settings, const std::string& python);

class BaselineTarget {
 public:
  // Starts the target's framework under `python`, without any planted fault. Throws UserError if
  // it cannot be used there.
  BaselineTarget(Target& target, const std::string& python);

  const std::string& version() const { return baseline_.version(); }
  InBaseline verdict_on(const Case& test_case, const std::string& stage);
  InBaseline verdict_on(const Hit& hit);
  // Keeps a minimizer to the cases with this verdict.
  Admits keeping_to(InBaseline verdict);
  void stop_worker() { baseline_.restart(); }

 private:
  Target& target_;
  Target baseline_;
};

}  // namespace tensorsift
