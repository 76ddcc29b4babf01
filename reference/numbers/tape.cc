#include "reference/numbers/tape.h"

namespace tensorsift {
namespace {

// Frameworks arrange a derivative in their own way, in up to about this many roundings per step.
constexpr Wide kRoundingsPerStep = 8;

// A derivative's formula may square or cube its operands, and frameworks disagree on 0 * inf. So a
// gradient is promised only where every number on the way is far from the ends of the format.
bool is_tame(const Interval& x, DType dtype) {
  if (!x.is_finite()) return false;
  const Wide size = x.magnitude();
  const Wide fourth_power = (size * size) * (size * size);
  return x.may_be_zero()
             ? fourth_power < info(dtype).highest
             : fourth_power < info(dtype).highest && fourth_power > info(dtype).smallest_normal;
}

}  // namespace

void Tape::track(Interval& value, DType dtype) {
  value.tape_node = static_cast<int32_t>(steps_.size());
  steps_.push_back({.first_edge = edges_.size(), .dtype = dtype, .tame = is_tame(value, dtype)});
}

void Tape::depend(const Interval& input, const Interval& partial) {
  Step& step = steps_.back();
  step.tame = step.tame && is_tame(partial, step.dtype) && is_tame(input, step.dtype);
  edges_.push_back({input.tape_node, partial});
}

void Tape::accumulate(Step& step, const Interval& term) {
  step.total = exact_sum(step.total, term);
  step.magnitude += term.magnitude();
  ++step.terms;
}

Interval Tape::adjoint(const Step& step) {
  if (!step.total.is_finite() || step.magnitude > std::sqrt(info(step.dtype).highest)) {
    return Interval::anything();
  }
  const DTypeInfo& format = info(step.dtype);
  const Wide error = step.magnitude * format.epsilon * (step.terms + kRoundingsPerStep);
  return with_either_zero(
      widened_absolutely(step.total, error == 0 ? 0 : error + format.smallest_normal));
}

void Tape::seed(const Interval& output, Wide cotangent) {
  if (output.tape_node >= 0) accumulate(steps_[output.tape_node], Interval::exactly(cotangent));
}

void Tape::backpropagate() {
  // A backward formula uses the operands as they were passed, before promotion, so a narrow
  // operand limits the gradients of wide ones too.
  DType coarsest = DType::kFloat64;
  for (const Step& step : steps_) {
    if (info(step.dtype).epsilon > info(coarsest).epsilon) coarsest = step.dtype;
  }
  for (Step& step : steps_) step.dtype = coarsest;
  size_t end = edges_.size();
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    const Interval incoming = step->tame ? adjoint(*step) : Interval::anything();
    for (size_t i = step->first_edge; i < end; ++i) {
      Step& input = steps_[edges_[i].input];
      // Adding the infinities up would come to the same, and is slow.
      input.tame &= incoming.is_finite();
      if (input.tame) accumulate(input, exact_product(incoming, edges_[i].partial));
    }
    end = step->first_edge;
  }
}

Interval Tape::gradient_of(const Interval& input) const {
  const Step& step = steps_[input.tape_node];
  return step.tame ? adjoint(step) : Interval::anything();
}

}  // namespace tensorsift
