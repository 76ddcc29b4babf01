// A run of `verify`: checks properties, and has triage turn their violations into findings.
#pragma once

#include "fuzz/campaign/campaign.h"
#include "properties/checkers.h"

namespace tensorsift {

struct VerifySettings : CheckSettings {
  Path out;
  KnownFindings known;
  std::vector<std::string> properties;  // Empty for all.
};

struct PropertyResult {
  std::string name;
  std::string statement;
  PropertyStatus status = PropertyStatus::kUnchecked;
  bool is_exhaustive = false;
  int64_t cases = 0;
  std::string note;
  std::vector<std::string> findings;
};

struct Verification {
  Progress progress;  // Its `extra` holds "properties" and "tables".
  std::vector<PropertyResult> properties;
  std::vector<Table> tables;
};

struct VerifyListener {
  std::function<void(double seconds, const Property& awaited)> on_progress;
  std::function<void(const Finding&)> on_finding;
};

// Throws UserError if it cannot run.
Verification verify(const VerifySettings& settings, const VerifyListener& listener);

}  // namespace tensorsift
