#include "properties/sweeps/line.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "properties/sweeps/exact.h"
#include "reference/apply.h"
#include "reference/errors.h"
#include "reference/number_text.h"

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

std::optional<Line> Line::of(const Operator& row, const Dialect& dialect,
                             const std::vector<Value>& vectors) try {
  std::vector<Value> arguments = vectors;
  std::vector<Node> operands;
  for (size_t i = 0; i < row.parameters.size(); ++i) {
    if (i >= vectors.size())
      arguments.push_back(row.parameters[i].default_value.value_or(Value::real(0.5 * i)));
    operands.push_back(i < vectors.size() ? parameter(i) : Node::literal(arguments[i]));
  }
  Line line;
  line.probe_ = {application(row, dialect, std::move(operands)), vectors};
  line.allowed_ = apply(row, line.probe_.expression.form, arguments, {dialect});
  line.find_exact_values(arguments);
  line.separate_undefined();
  line.was_wrong_.resize(line.exact_.size());
  return line;
} catch (const Unmodelled&) {
  return std::nullopt;
}

void Line::find_exact_values(const std::vector<Value>& arguments) {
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
void Line::separate_undefined() {
  const bool is_integer = category_of(allowed().dtype) == Category::kInteger;
  std::map<int, Positions> by_signs;
  for (int64_t position = 0; position < std::ssize(exact_); ++position) {
    if (!is_integer || allowed()[position].real.is_point()) {
      defined_.push_back(position);
      continue;
    }
    int signs = 0;
    for (const Value& vector : probe_.arguments) {
      const Wide x = number_at(vector, position);
      signs = 4 * signs + (x > 0 ? 0 : x == 0 ? 1 : x > info(vector.array->dtype).lowest ? 2 : 3);
    }
    by_signs[signs].push_back(position);
  }
  for (auto& [signs, positions] : by_signs) undefined_.push_back(std::move(positions));
}

int64_t Line::plainest() const {
  return *std::ranges::max_element(defined_, {}, [this](int64_t position) {
    return std::ranges::count(probe_.arguments, 1, [position](const Value& vector) {
      return number_at(vector, position);
    });
  });
}

Probe Line::probe(const Positions& positions) const {
  Probe part{probe_.expression};
  for (const Value& vector : probe_.arguments) part.arguments.push_back(picked(vector, positions));
  return part;
}

Value Line::allowed(const Positions& positions) const { return picked(allowed_, positions); }

std::string Line::input_text(int64_t position) const {
  const std::string text =
      absl::StrJoin(probe_.arguments, ", ", [position](std::string* out, const Value& vector) {
        out->append(number_text(number_at(vector, position), vector.array->dtype));
      });
  return probe_.arguments.size() == 1 ? text : "(" + text + ")";
}

std::optional<int64_t> Line::compare(const Array& result, const Positions& positions,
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
