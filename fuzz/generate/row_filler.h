// Adds one row of a catalogue to a program: it makes the row's choices, and draws its tensors.
#pragma once

#include "catalogue/catalogue.h"
#include "catalogue/program.h"
#include "fuzz/generate/choices.h"

namespace tensorsift {

// A tensor that a program has.
struct Operand {
  std::string code;  // "x0", "v2" or "v2[1]".
  DType dtype;
  Shape shape;
};

enum class Scale : uint8_t { kSmall, kMedium, kLarge };

// What the rows of one program share.
struct RowStyle {
  DType dtype = DType::kFloat32;
  Scale scale = Scale::kSmall;
  bool has_whole_numbers = false;
  bool trains = false;
  bool is_positive = false;  // For operators whose rows do not say that they need this.
  // Otherwise the row keeps to its first choices, its usual sizes and plain layouts.
  bool is_bold = true;
};

struct FilledRow {
  Case program;                      // With its results as they were.
  std::vector<std::string> results;  // Of the row.
  std::vector<std::string> temporaries;
  std::vector<Operand> inputs;
};

struct RowFiller {
  const Catalogue& catalogue;
  const Dialect& dialect;
  Choices& choices;

  // The row takes `source` if that is given, and may take any of `others`. Nothing if no tensor of
  // the row can have the shape of `source`.
  std::optional<FilledRow> fill(const Catalogue::Row& row, const Case& program, RowStyle style,
                                const Operand* source, std::span<const Operand> others) const;
};

}  // namespace tensorsift
