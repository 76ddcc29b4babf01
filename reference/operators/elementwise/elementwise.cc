#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {

namespace {

Value map_elements(const Invocation& call, const std::vector<Parameter>& parameters,
                   const Formula<Real>& real, const Formula<Complex>& complex) {
  std::vector<Array> operands;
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
  for (Array& operand : operands) {
    if (operand.shape != shape) operand = operand.broadcast_to(shape).copy();
  }
  Array result = call.result(shape);
  std::vector<Real> reals;
  std::vector<Complex> complexes;
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    if (is_complex(call.dtype)) {
      complexes.clear();
      for (const Array& operand : operands) complexes.emplace_back(call.in, operand[i]);
      result[i] = complex(complexes);
    } else {
      reals.clear();
      for (const Array& operand : operands) reals.push_back(call.in(operand[i].real));
      result[i] = real(reals);
    }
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
