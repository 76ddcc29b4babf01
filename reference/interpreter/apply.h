// Applies an operator to values: picks the rules by the operands' containers, promotes, and
// carries out in-place and `out=` forms.
#pragma once

#include <span>

#include "reference/dialects/dialect.h"
#include "reference/numbers/philox.h"
#include "reference/numbers/tape.h"

namespace tensorsift {

struct Setting {
  const Dialect& dialect;
  Tape* tape = nullptr;
  GlobalGenerator* generator = nullptr;
  int64_t most_elements = kMaxElements;  // Of an operator's result.

  Arithmetic arithmetic(DType dtype, Accuracy accuracy = {}) const {
    const bool flushes =
        dialect.flushes_denormals || (accuracy.flushes_bfloat16 && dtype == DType::kBFloat16);
    return {component_of(dtype), accuracy, flushes, tape};
  }
};

// `arguments` holds one value per parameter, and then the destination of Form::kOut.
Value apply(const Operator& row, Form form, std::span<const Value> arguments,
            const Setting& setting);
// `x op= y`: the value to which x is bound afterwards.
Value update(const Operator& row, const Value& x, const Value& y, const Setting& setting);

// Refuses a write to `destination` whose effect no framework promises.
void check_writable(const Array& destination, const Setting& setting);
// Refuses a write that reads, from `source`, memory that it also changes.
void check_no_overlap(const Array& destination, const Array& source, const Setting& setting);

}  // namespace tensorsift
