#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {

namespace {

Value map_elements(const Invocation& call, const std::vector<Parameter>& parameters,
                   const Formula<Real>& real, const Formula<Complex>& complex) {
  absl::InlinedVector<Array, 4> operands;
  Shape shape;
  for (int i = 0; i < parameters.size(); ++i) {
    const Role role = parameters[i].role;
    if (is_plain(role)) {
      operands.push_back(*Value::scalar(Container::kTensor, call.dtype, call.constant(i)).array);
    } else {
      require_modelled(role != Role::kMask || call.raw(i).dtype == DType::kBool,
                       "a mask of numbers");
      operands.push_back(call.operand(i));
    }
    shape = broadcast_shapes(shape, operands.back().shape);
  }
  Array result = call.result(shape);
  // One element, as of a scalar, is read again and again.
  std::array<const Element*, 4> next{};
  std::array<int, 4> steps{};
  const int64_t size = result.size();
  for (size_t i = 0; i < operands.size() && size > 0; ++i) {
    Array& operand = operands[i];
    steps.at(i) = operand.size() > 1;
    if (steps[i] > 0 && operand.size() != size) operand = operand.broadcast_to(shape).copy();
    next[i] = &operand[0];
  }
  std::array<Real, 4> reals;
  std::vector<Complex> complexes;
  for (Element& element : result.storage->elements) {
    complexes.clear();
    for (size_t i = 0; i < operands.size(); next[i] += steps[i], ++i) {
      if (is_complex(call.dtype)) {
        complexes.emplace_back(call.in, *next[i]);
      } else {
        reals[i] = call.in(next[i]->real);
      }
    }
    element = is_complex(call.dtype) ? complex(complexes) : real(reals);
  }
  return Value::of(std::move(result));
}

}  // namespace

Operator elementwise(std::string name, std::vector<Parameter> parameters, DTypeSet accepts,
                     Result result, Formula<Real> real, Formula<Complex> complex) {
  Operator row{std::move(name), parameters, complex ? accepts | kComplexes : accepts, result};
  row.evaluate = [parameters = std::move(parameters), real = std::move(real),
                  complex = std::move(complex)](const Invocation& call) {
    return map_elements(call, parameters, real, complex);
  };
  return row;
}

}  // namespace tensorsift
