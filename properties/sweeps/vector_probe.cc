#include "properties/sweeps/vector_probe.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "properties/sweeps/exact.h"
#include "reference/interpreter/apply.h"
#include "reference/language/errors.h"
#include "reference/numbers/number_text.h"

namespace tensorsift::sweeps {
namespace {

Wide number_at(const Value& vector, int64_t position) {
  return (*vector.array)[position].real.point();
}

Value picked(const Value& vector, const Positions& positions) {
  if (std::ssize(positions) == vector.array->size()) return vector;
  Array array = Array::zeros(vector.array->dtype, {std::ssize(positions)});
  int64_t next = 0;
  for (int64_t position : positions) array[next++] = (*vector.array)[position];
  return Value::of(std::move(array));
}

// Most results are inside the enclosure before it is rounded, which is the slow part.
bool allows(const Interval& allowed, Wide actual, DType dtype) {
  return allowed.contains(actual) || as_stored(allowed, dtype).contains(actual);
}

}  // namespace

std::optional<VectorProbe> VectorProbe::of(const Operator& row, const Dialect& dialect,
                                           const std::vector<Value>& vectors) try {
  std::vector<Value> arguments = vectors;
  std::vector<Node> operands;
  for (size_t i = 0; i < row.parameters.size(); ++i) {
    if (i >= vectors.size())
      arguments.push_back(row.parameters[i].default_value.value_or(Value::real(0.5 * i)));
    operands.push_back(i < vectors.size() ? parameter(i) : Node::literal(arguments[i]));
  }
  VectorProbe probe;
  probe.whole_ = {application(row, dialect, std::move(operands)), vectors};
  probe.allowed_ = apply(row, probe.whole_.expression.form, arguments, {dialect});
  probe.find_exact_values(arguments);
  probe.separate_undefined();
  probe.was_wrong_.resize(probe.exact_.size());
  return probe;
} catch (const Unmodelled&) {
  return std::nullopt;
}

void VectorProbe::find_exact_values(const std::vector<Value>& arguments) {
  const ExactFunction function = is_float(allowed().dtype) ? exact_function(row()) : nullptr;
  std::vector<double> numbers(arguments.size());
  for (int64_t position = 0, size = allowed().size(); position < size; ++position) {
    for (size_t i = 0; i < arguments.size(); ++i)
      numbers[i] = number_at(arguments[i], arguments[i].is_scalar() ? 0 : position);
    exact_.push_back(function != nullptr ? function(numbers) : allowed()[position].real.point());
    has_finite_input_.push_back(std::isfinite(numbers[0]));
  }
}

// A zero divisor, which may be refused, must not hide the lowest integer by -1, which may trap.
void VectorProbe::separate_undefined() {
  const bool is_integer = category_of(allowed().dtype) == Category::kInteger;
  std::map<int, Positions> by_signs;
  for (int64_t position = 0; position < std::ssize(exact_); ++position) {
    if (!is_integer || allowed()[position].real.is_point()) {
      defined_.push_back(position);
      continue;
    }
    int signs = 0;
    for (const Value& vector : whole_.arguments) {
      const Wide x = number_at(vector, position);
      signs = 4 * signs + (x > 0 ? 0 : x == 0 ? 1 : x > info(vector.array->dtype).lowest ? 2 : 3);
    }
    by_signs[signs].push_back(position);
  }
  for (auto& [signs, positions] : by_signs) undefined_.push_back(std::move(positions));
}

int64_t VectorProbe::plainest() const {
  return *std::ranges::max_element(defined_, {}, [this](int64_t position) {
    return std::ranges::count(whole_.arguments, 1, [position](const Value& vector) {
      return number_at(vector, position);
    });
  });
}

Probe VectorProbe::part(const Positions& positions) const {
  Probe some{whole_.expression};
  for (const Value& vector : whole_.arguments) some.arguments.push_back(picked(vector, positions));
  return some;
}

Value VectorProbe::allowed(const Positions& positions) const { return picked(allowed_, positions); }

std::string VectorProbe::input_text(int64_t position) const {
  const std::string text =
      absl::StrJoin(whole_.arguments, ", ", [position](std::string* out, const Value& vector) {
        out->append(number_text(number_at(vector, position), vector.array->dtype));
      });
  return whole_.arguments.size() == 1 ? text : "(" + text + ")";
}

std::optional<int64_t> VectorProbe::compare(const Array& result, const Positions& positions,
                                            Measure& measure) {
  const DType dtype = result.dtype;
  const bool is_exact = is_integral(dtype);
  std::optional<int64_t> witness;
  double witness_ulps = 0;
  int64_t next = 0;
  for (int64_t position : positions) {
    const Wide actual = result[next++].real.point();
    const bool is_right = allows(allowed()[position].real, actual, dtype);
    // Outside the function's domain, an allowed result is a convention and has no error.
    if (is_right && (is_exact || !has_finite_input_[position] || std::isnan(exact_[position])))
      continue;
    const double ulps = error_in_ulps(actual, exact_[position], dtype);
    if (ulps > measure.worst_ulps) {
      measure.worst_ulps = ulps;
      measure.worst_at = position;
    }
    if (is_right) continue;
    ++measure.wrong;
    if (was_wrong_[position]) continue;
    was_wrong_[position] = true;
    if (witness && ulps <= witness_ulps) continue;
    witness = position;
    witness_ulps = ulps;
  }
  measure.judged += std::ssize(positions);
  return witness;
}

}  // namespace tensorsift::sweeps
