// The parts of a row: its choices, its tensors and its sizes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"

namespace tensorsift {

// Replaces each `[|a|b|]` by the alternative that `choose` picks from so many.
std::string with_choices_made(std::string_view row, const std::function<size_t(size_t)>& choose);

// As in `<index:N B,L>`.
struct TensorHole {
  enum class Kind : uint8_t {
    kAny,
    kPositive,
    kUnit,
    kSorted,
    kDefinite,
    kMask,
    kIndex,
    kUnique,
  };

  Kind kind = Kind::kAny;
  std::string bound;               // Of an index.
  std::vector<std::string> sizes;  // Expressions, and perhaps one "*" for any further axes.
  size_t start = 0;                // In the row.
  size_t length = 0;

  bool holds_numbers() const { return kind < Kind::kMask; }
};

constexpr auto enum_names(TensorHole::Kind) {
  return std::array{"any", "positive", "unit", "sorted", "definite", "mask", "index", "unique"};
}

std::vector<TensorHole> holes_in(const std::string& row);

using Sizes = std::map<std::string, int64_t>;

// The names in an expression such as `2*A+1`.
std::vector<std::string> size_names_in(const std::string& expression);
// The size at which a name such as `S5` is known to work.
std::optional<int64_t> usual_size(const std::string& name);
// Each of its names must be in `sizes`.
int64_t size_of(const std::string& expression, const Sizes& sizes);
// The expressions in braces, which stand in the code.
std::vector<std::string> sizes_in_code(const std::string& row);
// A product stays one, so that a minimizer can shrink its factors.
std::string with_sizes_in_code(std::string row, const Sizes& sizes);

// Empty if it has none.
std::string mistake_in(const std::string& row);

}  // namespace tensorsift
