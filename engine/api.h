// The engine's front end, shared by eager execution, static recording, the bindings and the tracer.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/argument.h"
#include "engine/core/dtype.h"
#include "engine/core/error.h"
#include "engine/core/tensor.h"
#include "engine/faults/fault.h"
#include "engine/program/executable.h"

namespace tensorsift::engine {

// Applies an operator, or records it when called under `run_static`. Arguments are positional, and
// trailing ones with defaults may be left out. An in-place operator returns its first argument.
std::vector<Tensor> call(std::string_view name, std::span<const Argument> arguments);

using Body = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

// Records `body` on placeholders, then runs the program on `inputs`. If `body` throws, what it had
// recorded still runs, so inputs are left as eager execution would have left them.
std::vector<Tensor> run_static(const Body& body, std::span<const Tensor> inputs,
                               ExecutionOptions options);
inline std::vector<Tensor> run_static(const Body& body, std::span<const Tensor> inputs,
                                      Executor executor) {
  return run_static(body, inputs, ExecutionOptions{executor});
}

// The text of the program that `run_static` would run.
std::string print_static(const Body& body, std::span<const Tensor> inputs, Executor executor);

}  // namespace tensorsift::engine
