// Measures the fuzzer: one campaign for each planted fault, from an empty corpus on one core.
#pragma once

#include "fuzz/campaign/campaign.h"
#include "targets/native/native_engine.h"

namespace tensorsift {

struct FaultResult {
  FaultDescription fault;
  int64_t cases = 0;
  int findings = 0;
  int strays = 0;  // Findings that are there without the fault too, and so do not count.
  // Of the first finding.
  double seconds = 0;
  std::string stage;
  std::string pass;
  int statements = 0;
  std::string error;  // Why the campaign could not run.

  bool is_found() const { return findings > 0; }
  bool names_the_place() const { return stage == fault.full_stage() && pass == fault.pass; }
};

// Runs `settings.jobs` campaigns at a time, each in a folder of its own under `settings.out`.
void run_selftest(const CampaignSettings& settings, std::span<const FaultDescription> faults,
                  const std::function<void(const FaultResult&)>& on_result);

}  // namespace tensorsift
