// The operator table. An operator is one row: its signature, dtype rule and reference function.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reference/language/value.h"
#include "reference/numbers/real.h"

namespace tensorsift {

// What a parameter is for. Promotion and the generator both work from this.
enum class Role : uint8_t {
  // These take part in promotion.
  kTensor,
  kPeer,     // A tensor that broadcasts with the first.
  kOperand,  // The same, or a scalar.
  kBound,    // A scalar or None.
  kTensors,  // A list of tensors.
  // These have the dtype of the first tensor.
  kMatching,  // The same shape too.
  kVector,    // As long as the first tensor's last axis.
  kMatrix,    // A right factor of the tensor before it.
  kWeight,    // Convolution or linear weights.
  kSource,    // Values to write through the preceding index.
  // Other tensors.
  kContents,  // Of any dtype, broadcasting to the first.
  kMask,
  kState,        // Like the first tensor, but in float32 at least.
  kRate,         // One element of that dtype.
  kIndexVector,  // Positions along the preceding axis.
  kIndexGrid,    // The same, with the first tensor's rank.
  kRows,         // One position per row, below the following height.
  kLabels,       // One position along the last axis per row.
  // Plain values.
  kNumber,
  kPositive,
  kCount,
  kOffset,
  kPosition,  // Along the preceding axis.
  kFlag,
  kDim,
  kNewDim,
  kDims,  // One axis or several.
  kShape,
  kBroadcastShape,
  kPermutation,
  kSizes,
  kPadding,
  kDType,
  kIndexDType,
  kRareCount,  // Mostly zero.
  kHeight,
  kDivisor,  // Of the first tensor's third extent.
  kOrder,    // Of a norm.
  kSeed,
  kRangeStart,
  kRangeEnd,
  // Plain values that may also be given as integer tensors.
  kMutableDim,
  kMutableShape,  // Or as a list of one-element tensors.
  kRepeats,       // One count, or a vector with one for each slice.
};

inline bool is_promoted(Role role) { return role <= Role::kTensors; }
inline bool shares_dtype(Role role) { return role >= Role::kMatching && role <= Role::kSource; }
inline bool is_plain(Role role) { return role >= Role::kNumber; }
inline bool is_mutable(Role role) { return role >= Role::kMutableDim; }

struct Parameter {
  std::string name;
  Role role;
  std::optional<Value> default_value;
};

// From the promoted dtype of the operands to the dtype of the result.
enum class Result : uint8_t {
  kSame,
  kFloat,      // Integers compute and give floats.
  kWidened,    // Integers compute and give int64.
  kComponent,  // Complex numbers give their component type.
  kBool,
  kIndex,
  kBoolOrUInt8,  // uint8 stays uint8.
};

enum class Aliasing : uint8_t {
  kNone,
  kView,     // The reference function returns a view where one is promised.
  kUnknown,  // Frameworks may return the operand itself, or a view, or a copy.
};

class Invocation;

struct Operator {
  std::string name;
  std::vector<Parameter> parameters;
  DTypeSet accepts;  // Promoted dtypes.
  Result result;
  std::function<Value(const Invocation&)> evaluate;
  Aliasing aliasing = Aliasing::kNone;
  bool shape_depends_on_data = false;
  Accuracy accuracy;
  bool has_own_layout = false;  // Its result may be strided, whatever its operands are.
  std::string family;
  bool is_random = false;
  // These guide the generator.
  std::optional<int> rank;  // The only one that the first tensor may have.
  int least_rank = 0;
  bool takes_sparse_rows = false;  // It may treat the result of `selected_rows` in its own way.
};

inline Operator of_rank(int rank, Operator row) {
  row.rank = rank;
  return row;
}

inline Operator of_matrices(Operator row) {
  row.least_rank = 2;
  return row;
}

// For tables in shared memory, whose size is fixed.
inline constexpr size_t kMostOperators = 1024;

const std::vector<Operator>& all_operators();
const Operator* find_operator(std::string_view name);

}  // namespace tensorsift
