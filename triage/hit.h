// A case that diverged in a job.
#pragma once

#include "targets/trial.h"

namespace tensorsift {

struct Hit {
  Case test_case;
  std::optional<Failure> failure;  // Unknown if the job died of it.
  double seconds = 0;              // Into the campaign.
  std::string death;               // How the job died, if it did.
  int removals = 0;                // Of known findings' triggers, from the case that was run.
};

// With as much of its failure as triage needs.
Json to_json(const Hit& hit);
Hit hit_from_json(const Json& json);

}  // namespace tensorsift
