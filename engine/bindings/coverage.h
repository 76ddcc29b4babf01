// Collects the engine's edge counters where libFuzzer is not there to do it.
#pragma once

#include <cstdint>
#include <vector>

namespace tensorsift::engine {

// `(counter_index << 8) | count` for each non-zero counter, which is then cleared.
std::vector<uint32_t> take_coverage();

}  // namespace tensorsift::engine
