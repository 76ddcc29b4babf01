// Parts of the case language that a framework, or one of its stages, may not promise.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tensorsift {

enum class Feature : uint8_t {
  kPython,            // Anything beyond an op program.
  kMutation,          // Writes to tensors.
  kInPlaceOperators,  // Of those, the ones that are no assignment to a subscript.
  kAliasing,          // Which tensors share memory.
  kGradients,
  kTensorValues,     // Tensor data in Python: `.item()`, or a branch on it.
  kSideEffects,      // Writes to lists, dicts, objects and globals.
  kPlainArguments,   // Arguments other than tensors.
  kPlainResults,     // Results other than tensors.
  kNumpyArithmetic,  // Operators and functions on NumPy values alone, by NumPy 2's rules.
  kExceptions,       // try and except.
  kErrors,           // Calls that must raise.
  kDataShapes,       // Shapes that depend on data.
  kSharedArguments,  // Arguments that overlap.
  kDynamicShapes,    // The option to compile for any shape.
  kRandom,           // Random operators.
  // A framework has these or not; no stage differs.
  kPhilox,            // Random values are those of engine/ops/README.md.
  kTensorAttributes,  // Tensors for shapes, axes and repeats.
  kComplexGradients,  // Gradients of complex arguments, through `real` and `imag`.
  kGradientWrites,    // Gradients through writes to anything but a differentiated argument.
};

inline constexpr std::array<std::string_view, 20> kFeatureNames = {
    "python",        "mutation",     "in_place_operators", "aliasing",          "gradients",
    "tensor_values", "side_effects", "plain_arguments",    "plain_results",     "numpy_arithmetic",
    "exceptions",    "errors",       "data_shapes",        "shared_arguments",  "dynamic_shapes",
    "random",        "philox",       "tensor_attributes",  "complex_gradients", "gradient_writes"};

class Features {
 public:
  void add(Feature feature) { bits_ |= bit(feature); }
  void add(Features others) { bits_ |= others.bits_; }
  void remove(Feature feature) { bits_ &= ~bit(feature); }
  void remove(Features others) { bits_ &= ~others.bits_; }
  bool has(Feature feature) const { return (bits_ & bit(feature)) != 0; }
  bool covers(Features others) const { return (others.bits_ & ~bits_) == 0; }

 private:
  static unsigned bit(Feature feature) { return 1U << static_cast<int>(feature); }
  unsigned bits_ = 0;
};

}  // namespace tensorsift
