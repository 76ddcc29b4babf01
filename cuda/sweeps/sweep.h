// Runs an elementwise kernel of the engine on every input, against double precision on the device.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tensorsift::cuda {

// The number of float32 values, and of pairs of float16 values.
inline constexpr int64_t kEveryInput = int64_t{1} << 32;

struct SweptOperator {
  std::string_view name;
  bool takes_pairs = false;      // Of float16, rather than single float32 values.
  std::vector<double> settings;  // The arguments after the tensors.
};

const std::vector<SweptOperator>& swept_operators();

struct WorstCase {
  double x = 0;
  double y = 0;
  double result = 0;
  double ulps = 0;  // Infinite for a wrong truth value, or a NaN on one side only.
};

struct SweepResult {
  int64_t inputs = 0;  // As counted on the device.
  // One for each sign and exponent of the inputs, so that a large error that is allowed, as beside
  // a zero of the function, hides none elsewhere. The largest comes first.
  std::vector<WorstCase> worst;
};

// `inputs` and `inputs_at_once` are powers of two. Fewer than `kEveryInput` give a strided sample,
// of at least 4096. Leaves the engine on the CUDA backend.
SweepResult sweep(const SweptOperator& op, int64_t inputs, int64_t inputs_at_once = 1 << 26);

}  // namespace tensorsift::cuda
