// The parts of `./dev bench` that call the libraries directly. Each prints lines of JSON.
#pragma once

#include <cstdint>
#include <string>

namespace tensorsift::bench {

// Generates op programs for torch until it is killed, and prints how many so far.
[[noreturn]] void generate_forever(int length, uint64_t seed);

// Prints the element counts of the inputs of `count` such programs, and of as many for packs.
void print_input_sizes(int length, uint64_t seed, int count);

// Prints the CPU time of the reference and the judge, at each power of ten up to `most_elements`.
void time_judging(int64_t most_elements);

// Judges `count` generated cases on the target's last stage by both oracles. Prints each false
// alarm of the measured one, and then the counts.
void compare_oracles(const std::string& target, const std::string& python, int count,
                     uint64_t seed);

// Searches for each of the engine's faults past eager for so long, with the measured oracle alone.
void find_faults_by_measuring(double seconds, uint64_t seed);

// Prints a snippet for each template of the Python grammar, with its optional parts.
void print_each_construct(const std::string& dialect);

}  // namespace tensorsift::bench
