// The parts of `./dev bench` that call the libraries directly. Each prints lines of JSON.
#pragma once

#include <cstdint>

namespace tensorsift::bench {

// Generates op programs for torch until it is killed, and prints how many so far.
[[noreturn]] void generate_forever(int length, uint64_t seed);

// Prints the element counts of the inputs of `count` such programs, and of as many for packs.
void print_input_sizes(int length, uint64_t seed, int count);

// Prints the CPU time of the reference and the judge, at each power of ten up to `most_elements`.
void time_judging(int64_t most_elements);

}  // namespace tensorsift::bench
