// The unit of every sweep: one expression, with arguments for its variables.
#pragma once

#include <span>

#include "properties/property.h"

namespace tensorsift::sweeps {

struct Probe {
  Node expression;               // Over `parameter(0)`, `parameter(1)` and so on.
  std::vector<Value> arguments;  // Probes may share their arrays.
};

Node parameter(size_t position);
Call call_of(const Probe& probe);
// A function that returns the expression, called once.
Case case_of(const Probe& probe);
// One function that returns a tuple of all the expressions, which then share one compilation.
Case pack_of(std::span<const Probe> probes);

// As a Python operator if the dialect has one, as only that takes a scalar on either side.
Node application(const Operator& row, const Dialect& dialect, std::vector<Node> operands);
// Whether each element of the result depends on one element of each operand alone.
bool is_elementwise(const Operator& row);

// The dtypes of `wanted` that `--dtypes` and the framework leave, in their usual order.
std::vector<DType> dtypes_in(const Profile& profile, DTypeSet wanted = kEveryDType);
// The numbers, rounded to `dtype`, repeated until they fill `shape`.
Value tensor_of(std::span<const Wide> numbers, DType dtype, Shape shape);

// Whether the stage ran no graph, and so showed nothing of its own.
inline bool fell_back(const Stage& stage, const Run& run) {
  return stage.compiles && run.compiled == 0;
}

// Counts the probe as one case of its operator on each dtype of its arguments.
void count_operator(const Probe& probe, bool was_refused, OperatorCounts& counts);

// Judges the call of a probe by its result alone.
Judgement judge_result(const Value& allowed, CallRecord actual, const Target& target,
                       const Stage& stage);

}  // namespace tensorsift::sweeps
