// libFuzzer's entry points.
#include "fuzz/standalone/harness.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "base/user_error.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

size_t next_input(std::string_view input, std::string_view other, unsigned seed,
                  std::span<uint8_t> out) {
  SeededChoices choices(seed);
  const std::string child = breed_input(input, other, choices);
  return child.size() > out.size() ? 0
                                   : child.copy(reinterpret_cast<char*>(out.data()), out.size());
}

}  // namespace

void fail(const std::string& message) {
  std::fprintf(stderr, "tensorsift: %s\n", message.c_str());
  std::abort();
}

std::optional<Case> case_in(std::string_view text) try {
  return parse_case(text);
} catch (const UserError&) {
  return std::nullopt;
}

}  // namespace tensorsift

// Puts defaults before the user's flags, which override them.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  // Cases outgrow libFuzzer's 4096 bytes. Loop counts follow shapes, and would make most look new.
  // One change of a tree is as large as many of bytes.
  static std::array<std::string, 3> defaults = {"-max_len=65536", "-use_counters=0",
                                                "-mutate_depth=2"};
  static std::vector<char*> arguments(*argv, *argv + *argc + 1);
  for (std::string& flag : defaults) arguments.insert(arguments.begin() + 1, flag.data());
  *argc += defaults.size();
  *argv = arguments.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return tensorsift::test_input(tensorsift::as_text(data, size)) ? 0 : -1;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  return tensorsift::next_input(tensorsift::as_text(data, size), "", seed, {data, max_size});
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                            const uint8_t* second, size_t second_size, uint8_t* out,
                                            size_t max_size, unsigned seed) {
  using tensorsift::as_text;
  return tensorsift::next_input(as_text(first, first_size), as_text(second, second_size), seed,
                                {out, max_size});
}
