// What a run counts.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace tensorsift {

struct Tally {
  int64_t cases = 0;
  int64_t valid = 0;  // Neither invalid on purpose nor refused by the framework.
  int64_t inconclusive = 0;
  int64_t unsupported = 0;
  int64_t compiled = 0;  // Cases of which a compiled graph ran.
  int64_t batched = 0;   // Programs of eight operators or more that ran in batches on the GPU.
  int64_t reached = 0;   // Cases that were judged on a last stage of the target.
  int64_t reached_calls = 0;
  int64_t shortcuts = 0;  // Those of `reached` that left out the slowest part of the stage.
  int64_t elements = 0;
  int64_t unconstrained_elements = 0;
  // Statements from the Python grammar, and those of them that the tracer says it has followed.
  int64_t observations = 0;
  int64_t traced_observations = 0;
  int64_t declined = 0;  // By a compiler, as documented.
  int64_t hits = 0;
  int64_t upstream_hits = 0;  // Those that were traced to such a stage, and not minimized.
  // Cases that the worker could not load: a defect of ours or an adapter's.
  int64_t unrunnable = 0;

  Tally& operator+=(const Tally& other);
};

// Each count with its name in JSON.
inline constexpr auto kTallyFields = std::to_array<std::pair<const char*, int64_t Tally::*>>(
    {{"cases", &Tally::cases},
     {"valid", &Tally::valid},
     {"inconclusive", &Tally::inconclusive},
     {"unsupported", &Tally::unsupported},
     {"compiled", &Tally::compiled},
     {"batched", &Tally::batched},
     {"reached", &Tally::reached},
     {"reached_calls", &Tally::reached_calls},
     {"shortcuts", &Tally::shortcuts},
     {"elements", &Tally::elements},
     {"unconstrained_elements", &Tally::unconstrained_elements},
     {"observations", &Tally::observations},
     {"traced_observations", &Tally::traced_observations},
     {"declined", &Tally::declined},
     {"hits", &Tally::hits},
     {"upstream_hits", &Tally::upstream_hits},
     {"unrunnable", &Tally::unrunnable}});

inline Tally& Tally::operator+=(const Tally& other) {
  for (const auto& [name, count] : kTallyFields) this->*count += other.*count;
  return *this;
}

}  // namespace tensorsift
