// The work on a hit that needs a real target: its investigation, and the proof of a new finding.
#pragma once

#include "triage/confirm/reproducer.h"
#include "triage/investigation.h"

namespace tensorsift {

// What callers usually give a hit to be minimized in.
inline constexpr double kSecondsPerHit = 60;

struct Examination {
  Target& target;
  EarlierFindings earlier;
  Admits admits;  // If set, minimizing keeps to the cases that it admits.
  Deadline deadline;
  std::span<const std::string> history;  // What the worker ran before the hit, as stored cases.
};

// The files of a new finding are left in `staging_folder`, for the store to take.
HitOutcome examine(const Hit& hit, const Examination& examination);

// Laid out as a campaign folder, and this process's own.
Path staging_folder(const Target& target);
// Its reproducer, and its case or script.
void write_files(Target& target, const Path& folder, const Finding& finding, const Reduced& reduced,
                 Rounds rounds = Rounds::kOne);
// Leaves a reproducer that has failed in a fresh process, if one does, and notes its rate.
// `is_steady` says that it fails each time in the worker. False if none has failed.
bool prove(Target& target, const Path& folder, Finding& finding, const Reduced& reduced,
           bool is_steady);

}  // namespace tensorsift
