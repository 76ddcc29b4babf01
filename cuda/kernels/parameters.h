// Each kernel is a struct of its parameters, and a `run` function in the .cu file of its family.
#pragma once

#include "cuda/kernels/arithmetic.h"
#include "cuda/kernels/function.h"
#include "cuda/kernels/view.h"
#include "engine/ops/random.h"

namespace tensorsift::cuda {

// elementwise.cu

// One function applied to values that are numbered inputs first, then the results of earlier steps.
struct Step {
  static constexpr int kMostOperands = 4;

  Function function;
  int operand_count;
  uint8_t operands[kMostOperands];
  DType operand_dtypes[kMostOperands];
  DType dtype;  // That it computes in.
  DType result_dtype;
};

// Each thread takes `per_thread` elements in a row.
struct Map {
  int64_t count;
  int64_t per_thread;
  Step step;
  View output;
  View inputs[Step::kMostOperands];
};

// A chain of steps whose intermediates stay in each thread. Its outputs are contiguous.
struct Fused {
  static constexpr int kMostInputs = 12;
  static constexpr int kMostSteps = 16;

  int64_t count;
  int input_count;
  int step_count;
  Step steps[kMostSteps];
  std::byte* outputs[kMostSteps];  // Null for an intermediate.
  View inputs[kMostInputs];
};

// rows.cu: a block for each row of `length` consecutive elements of the input.

enum class Statistic {
  kSum,
  kNanSum,
  kMean,
  kProduct,
  kVariance,
  kDeviation,
  kNorm,
  kLogSumExp,
  kCountNonzero,
  kAll,
  kGreatest,
  kLeast,
  kGreatestIndex,
  kLeastIndex,
};

// The block is a power of two, and no longer than a row that has elements.
struct Reduce {
  static constexpr bool kHasBarriers = true;

  View input;
  View output;
  int64_t length;
  Statistic statistic;
  double order;  // Of the norm.
};

enum class Normalization { kSoftmax, kLogSoftmax, kUnitLength, kLayerNorm };

// With blocks as those of `Reduce`.
struct Normalize {
  static constexpr bool kHasBarriers = true;

  View input;
  View output;
  int64_t length;
  Normalization normalization;
};

// Each thread takes `per_thread` elements in a row, and has at least one.
struct Scan {
  static constexpr bool kHasBarriers = true;

  View input;
  View output;
  int64_t length;
  int64_t per_thread;
  Fold fold;
  bool waits_for_totals;
};

// sort.cu

// A block for each row gives the positions of its elements in stable order.
struct SortRows {
  static constexpr bool kHasBarriers = true;
  static constexpr int kLongest = 1024;

  View input;
  View order;
  int length;
  int padded_length;  // A power of two.
  bool descending;
};

// The pairs that CUB sorts for longer rows.
struct SortPairs {
  View input;
  View keys;
  View positions;
  int64_t count;
  int64_t length;
  bool descending;
};

// indexing.cu: a thread for each element of the output.

// Reads `index * stride` beyond the position of each element of `origins`.
struct Gather {
  View origins;
  View index;
  View output;
  int64_t count;
  int64_t stride;
};

// Where each query would go among `length` sorted elements, or whether it is among them.
struct Search {
  View sorted;
  View queries;
  View output;
  int64_t count;
  int64_t length;
  bool gives_position;
};

// Element i starts as that of `initial`, and takes the sources whose target is `first_target + i`.
// The targets are sorted, and `order` says whose each is. So writes keep their order, with no race.
struct Scatter {
  View initial;
  View sources;
  View targets;
  View order;
  View output;
  int64_t count;
  int64_t source_count;
  int64_t first_target;
  bool accumulates;
};

// matmul.cu: a block of `tile * tile` threads for each tile of each product.
struct Multiply {
  static constexpr bool kHasBarriers = true;
  static constexpr int kLargestTile = 16;

  View left;
  View right;
  View output;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  int tile;
};

// generate.cu: a thread for each element of the output.

struct Count {
  View output;
  int64_t count;
  int64_t first;
};

enum class Law { kUniform, kExponential, kIntegers };

struct Draw {
  View output;
  int64_t count;
  engine::RandomStream stream;
  Law law;
  int fraction_bits;
  double low, high;  // Of the uniform law.
  double rate;       // Of the exponential one.
  int64_t least;     // Of the integers.
  uint64_t width;
};

}  // namespace tensorsift::cuda
