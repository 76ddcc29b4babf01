// A tensor that is stored as the recipe for it, so that its size costs a case nothing.
#pragma once

#include <numeric>

#include "base/enum_names.h"
#include "reference/dialects/dialect.h"
#include "reference/language/case.h"

namespace tensorsift {

// A dialect has those that it spells, as the literal `layout_NAME`.
enum class Layout : uint8_t {
  kContiguous,
  kTransposed,
  kChannelsLast,
  kStrided,
  kPadded,
  kOffset,
  kExpanded,
};

constexpr auto enum_names(Layout) {
  return std::array{"contiguous", "transposed", "channels_last", "strided",
                    "padded",     "offset",     "expanded"};
}

struct Input {
  enum class Values : uint8_t { kWhole, kReal, kSorted, kDefinite, kUnique };

  DType dtype = DType::kFloat32;
  Shape shape;
  Values values = Values::kReal;
  double low = 0;
  double high = 1;  // It is among the values.
  int seed = 0;
  Layout layout = Layout::kContiguous;
  bool requires_grad = false;
  // Its dtype is no choice, and an index's range follows a size.
  bool selects = false;

  int64_t size() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
  }
  bool can_have(Layout other, const Dialect& dialect) const;
};

constexpr auto enum_names(Input::Values) {
  return std::array{"whole", "real", "sorted", "definite", "unique"};
}

// An argument that makes it: a literal if it is small, and else from a seeded NumPy generator.
Node input_node(const Input& input, const Dialect& dialect);
// Nothing for an argument that is a view of others. Throws UserError if its recipe is damaged.
std::optional<Input> input_of(const Node& argument);

// One with the dtype, the shape and the range of a compact array.
Input input_like(const Array& array);

}  // namespace tensorsift
