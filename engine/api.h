// The engine's front end, shared by eager execution, static recording, the bindings and the tracer.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/autodiff/compiled_program.h"
#include "engine/autodiff/gradients.h"
#include "engine/core/argument.h"
#include "engine/core/dtype.h"
#include "engine/core/error.h"
#include "engine/core/tensor.h"
#include "engine/faults/fault.h"
#include "engine/program/executable.h"

namespace tensorsift::engine {

// Applies an operator, or records it while a `Recorder` is active. Arguments are positional, and
// trailing ones with defaults may be left out. An in-place operator returns its first argument.
Tensors call(std::string_view name, std::span<const Argument> arguments);

// The constant itself or, while a program is being recorded, a new copy of it on every run.
Tensor fresh(const Tensor& constant);

using Body = std::function<Tensors(std::span<const Tensor>)>;

// The programs recorded from one function: one for each combination of its inputs' types, their
// gradient flags, and which of them are the same tensor. A program is dropped when a tensor that it
// captured changes shape.
class StaticFunction {
 public:
  explicit StaticFunction(ExecutionOptions options) : options_(options) {}

  // Runs the program that fits `inputs`, first recording `body` on placeholders if none does. If
  // `body` throws, what it had recorded still runs, so inputs are left as eager execution would
  // have left them. What `body` puts in `note`, such as how its results are nested, is kept with
  // the program and put back by later calls.
  Tensors run(const Body& body, std::span<const Tensor> inputs, std::any& note);

  // Keeps what was recorded, and compiles each program afresh when it next runs.
  void set_options(ExecutionOptions options);

  // The text of each program, oldest first.
  std::vector<std::string> programs() const;

  struct Input {
    Meta meta;
    bool requires_gradient;
    size_t first_use;  // Its own position, unless the same tensor was passed before.

    bool operator==(const Input&) const = default;
  };

 private:
  struct Entry {
    std::vector<Input> key;
    std::shared_ptr<const legacy::Program> recorded;
    std::any note;
    std::vector<std::pair<Tensor, Meta>> captured;  // With the type that each was recorded with.
    std::optional<CompiledProgram> compiled;
  };

  Tensors run(Entry& entry, const Tensors& feeds) const;

  ExecutionOptions options_;
  std::vector<Entry> entries_;
};

}  // namespace tensorsift::engine
