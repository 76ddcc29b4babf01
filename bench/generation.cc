#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/measurements.h"
#include "fuzz/generate/generator.h"

namespace tensorsift::bench {
namespace {

constexpr int kProgramsPerLine = 200;

Profile torch_programs(int length) {
  const Dialect& torch = builtin_dialect("torch");
  return {torch, torch.features_of("eager"), {.kind = CaseKind::kPrograms, .length = length}};
}

std::vector<int64_t> input_sizes(const Case& program) {
  std::vector<int64_t> sizes;
  for (const Node& argument : program.calls[0]) {
    walk(argument, [&sizes](const Node& node) {
      if (node.value.is_tensor()) sizes.push_back(node.value.array->size());
    });
  }
  return sizes;
}

}  // namespace

void generate_forever(int length, uint64_t seed) {
  const Profile profile = torch_programs(length);
  SeededChoices choices(seed);
  for (int64_t programs = 1;; ++programs) {
    generate(profile, choices);
    if (programs % kProgramsPerLine == 0)
      std::cout << nlohmann::json{{"programs", programs}} << '\n' << std::flush;
  }
}

void print_input_sizes(int length, uint64_t seed, int count) {
  const Profile profile = torch_programs(length);
  SeededChoices choices(seed);
  for (int i = 0; i < count; ++i) {
    std::cout << nlohmann::json{{"alone", input_sizes(generate(profile, choices))},
                                {"packed", input_sizes(generate_program(profile, choices))}}
              << '\n';
  }
}

}  // namespace tensorsift::bench
