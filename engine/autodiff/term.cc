#include "engine/autodiff/term.h"

#include <numeric>

#include "engine/core/device_backend.h"
#include "engine/core/elements.h"
#include "engine/program/kernel_registry.h"

namespace tensorsift::engine::autodiff {
namespace {

Term binary(std::string_view name, In a, In b) { return op(name, {a, b}); }

}  // namespace

Term::Term(Tensor tensor) : Tensor(std::move(tensor)) {}
Term::Term(double constant) : Tensor(as_tensor(constant)) {}

Term op(std::string_view name, std::initializer_list<Argument> arguments) {
  const Operator& row = find_operator(name);
  const ArgumentList bound = row.bind(arguments);
  return run_eagerly(row, bound)[0];
}

Term op(std::string_view name, In x) { return op(name, {Argument(x)}); }

Term operator-(In x) { return op("neg", x); }
Term operator+(In a, In b) { return binary("add", a, b); }
Term operator-(In a, In b) { return binary("sub", a, b); }
Term operator*(In a, In b) { return binary("mul", a, b); }
Term operator/(In a, In b) { return binary("div", a, b); }
Term operator==(In a, In b) { return binary("eq", a, b); }
Term operator<(In a, In b) { return binary("lt", a, b); }
Term operator<=(In a, In b) { return binary("le", a, b); }
Term operator&(In a, In b) { return binary("logical_and", a, b); }
Term operator|(In a, In b) { return binary("logical_or", a, b); }

Term where(In condition, In if_true, In if_false) {
  return op("where", {condition, if_true, if_false});
}

Term square(In x) { return x * x; }
Term reshape(In x, const Shape& shape) { return op("reshape", {x, shape}); }
Term converted(In x, DType dtype) { return x.dtype() == dtype ? x : Term(copy_as(x, dtype)); }

Term sum_to(In x, const Shape& shape) {
  Ints dims;
  Shape kept;
  for (size_t dim = 0; dim < x.rank(); ++dim) {
    const size_t from_end = x.rank() - dim;
    const bool is_added = from_end > shape.size();
    const bool is_summed = is_added || shape[shape.size() - from_end] == 1;
    if (is_summed && x.shape()[dim] != 1) dims.push_back(dim);
    if (!is_added) kept.push_back(is_summed ? 1 : x.shape()[dim]);
  }
  if (kept == x.shape()) return x;
  return reshape(dims.empty() ? x : op("sum", {x, dims}), kept);
}

Term numbered(const Shape& shape) {
  if (DeviceBackend* device = running_device()) return device->numbered(shape);
  std::vector<double> numbers(element_count(shape));
  std::iota(numbers.begin(), numbers.end(), 1.0);
  return make_tensor({DType::kFloat64, shape}, numbers);
}

Term send_back(In dy, In sources, const Shape& shape, bool accumulates) {
  if (DeviceBackend* device = running_device()) {
    return device->send_back(dy, sources, shape, accumulates);
  }
  using Widest = std::complex<double>;
  const std::vector<Widest> terms = load<Widest>(dy);
  const std::vector<int64_t> numbers = load<int64_t>(sources);
  std::vector<Widest> totals(element_count(shape));
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == 0) continue;
    Widest& total = totals.at(numbers[i] - 1);
    total = accumulates ? total + terms.at(i) : terms.at(i);
  }
  return make_tensor({dy.dtype(), shape}, totals);
}

}  // namespace tensorsift::engine::autodiff
