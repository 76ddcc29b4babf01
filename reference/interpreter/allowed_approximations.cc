#include "reference/interpreter/allowed_approximations.h"

#include <algorithm>

namespace tensorsift {

// How a storage was computed from an earlier one and scalars alone.
struct ConstantChain {
  bool is_product = false;
  std::vector<Interval> start;  // By position in the storage.
  std::vector<Interval> constants;
};

namespace {

constexpr int kTf32FractionBits = 10;
constexpr int kFloat32FractionBits = 23;

// The TF32 number next to `x` in the direction of `step`, which is std::floor or std::ceil.
Wide next_tf32(Wide x, Wide (*step)(Wide)) {
  if (!std::isfinite(x) || x == 0) return x;
  const Wide size = std::max(std::abs(x), info(DType::kFloat32).smallest_normal);
  const Wide gap = std::ldexp(1.0L, std::ilogb(size) - kTf32FractionBits);
  return round_to(step(x / gap) * gap, DType::kFloat32);
}

// Libraries round to TF32 and tensor cores truncate, so either neighbour is allowed.
void allow_tf32(Interval& x, bool is_differentiated) {
  // The backward product cuts the cotangent too, which comes to the same as moving its cofactor.
  if (is_differentiated)
    x = widened(x, 1 << (kFloat32FractionBits - kTf32FractionBits), DType::kFloat32);
  x.low = next_tf32(x.low, [](Wide y) { return std::floor(y); });
  x.high = next_tf32(x.high, [](Wide y) { return std::ceil(y); });
}

Value evaluate_in_tf32(const Operator& row, Invocation call) {
  std::vector<Value> arguments(call.arguments.begin(), call.arguments.end());
  std::vector<Element*> factors;
  for (Value& argument : arguments) {
    if (!argument.is_tensor()) continue;
    argument = Value::of(call.computable(*argument.array).copy());
    for (Element& element : argument.array->storage->elements) factors.push_back(&element);
  }
  const bool is_differentiated =
      std::ranges::any_of(factors, [](const Element* x) { return x->real.tape_node >= 0; });
  for (Element* factor : factors) {
    allow_tf32(factor->real, is_differentiated);
    allow_tf32(factor->imag, is_differentiated);
  }
  call.arguments = arguments;
  return row.evaluate(call);
}

// This one step as a chain, joined to the one that made its tensor. Null if it is no such step.
std::shared_ptr<ConstantChain> chain_through(const std::string& name, const Invocation& call) {
  const bool is_product = name == "mul" || name == "div";
  if ((!is_product && name != "add" && name != "sub") || !is_float(call.dtype)) return nullptr;
  const int scalar = call.raw(0).is_scalar() ? 0 : 1;
  const Array& tensor = call.raw(1 - scalar);
  if (!call.raw(scalar).is_scalar() || tensor.is_scalar() || tensor.dtype != call.dtype ||
      (name == "div" && scalar == 0))
    return nullptr;

  const ConstantChain* earlier = tensor.storage->chain.get();
  if (earlier != nullptr && earlier->is_product != is_product) earlier = nullptr;
  auto chain = std::make_shared<ConstantChain>();
  chain->is_product = is_product;
  for (int64_t position : tensor.positions()) {
    chain->start.push_back(earlier != nullptr ? earlier->start[position]
                                              : tensor.storage->elements[position].real);
    chain->start.back().tape_node = -1;
  }
  if (earlier != nullptr) chain->constants = earlier->constants;
  Real constant = call.in(call.operand(scalar)[0].real);
  if (name == "div") constant = 1 / constant;
  if (name == "sub" && scalar == 1) constant = -constant;
  if (name == "sub" && scalar == 0) {
    for (Interval& x : chain->start) x = negated(x);
    for (Interval& x : chain->constants) x = negated(x);
  }
  chain->constants.push_back(constant);
  return chain;
}

void allow_folding(const ConstantChain& chain, const Arithmetic& in, const Array& result) {
  if (chain.constants.size() < 2) return;
  std::vector<Real> constants;
  constants.reserve(chain.constants.size());
  for (const Interval& constant : chain.constants) constants.push_back(in(constant));
  const Real folded = chain.is_product ? product(in, constants) : sum(in, constants);
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    const Real start = in(chain.start[i]);
    result[i].real.include(chain.is_product ? start * folded : start + folded);
  }
}

}  // namespace

Value evaluate_with_approximations(const Operator& row, const Support& support,
                                   const Dialect& dialect, Invocation call) {
  if (support.accuracy.divides_scalars_exactly && !is_complex(call.dtype))
    call.in.may_use_reciprocal = !call.raw(0).is_scalar();
  const bool uses_tf32 = support.uses_tf32 && call.in.dtype == DType::kFloat32;
  Value result = uses_tf32 ? evaluate_in_tf32(row, call) : row.evaluate(call);
  // 16-bit floats are computed in float32.
  if (support.extra_ulps > 0 && result.array && is_float(call.dtype) &&
      call.dtype != DType::kFloat64) {
    for (Element& element : result.array->storage->elements) {
      element.real.include(
          call.in.rounded(widened(element.real, support.extra_ulps, DType::kFloat32)));
    }
  }
  // A write would leave a chain stale.
  if (dialect.folds_constants && !dialect.features.has(Feature::kMutation)) {
    if (const auto chain = chain_through(row.name, call)) {
      allow_folding(*chain, call.in, *result.array);
      result.array->storage->chain = chain;
    }
  }
  return result;
}

}  // namespace tensorsift
