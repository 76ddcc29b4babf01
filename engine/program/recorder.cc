#include "engine/program/recorder.h"

#include <utility>

namespace tensorsift::engine {
namespace {

thread_local Recorder* active_recorder = nullptr;

}  // namespace

Recorder::Recorder() : enclosing_(std::exchange(active_recorder, this)) {}
Recorder::~Recorder() { active_recorder = enclosing_; }
Recorder* Recorder::active() { return active_recorder; }

Tensor Recorder::feed(const Tensor& input) {
  if (const auto found = bindings_.find(input.state().get()); found != bindings_.end()) {
    return found->second.placeholder;
  }
  const std::string name = "x" + std::to_string(program_.feeds.size());
  program_.feeds.push_back({name, input.meta()});
  fed_tensors_.push_back(input);
  return bind(input, name).placeholder;
}

Tensors Recorder::record(const Operator& op, Arguments bound) {
  legacy::Operation operation{.type = std::string(legacy::type_of(op))};
  std::vector<Argument> symbolic(bound.begin(), bound.end());
  for (size_t i = 0; i < symbolic.size(); ++i) {
    const std::string parameter(op.parameters[i].name);
    const auto connect = [&](Tensor& tensor) {
      const Binding& binding = binding_of(tensor);
      operation.inputs[parameter].push_back(binding.name);
      tensor = binding.placeholder;
    };
    if (auto* tensor = std::get_if<Tensor>(&symbolic[i])) {
      connect(*tensor);
    } else if (auto* list = std::get_if<Tensors>(&symbolic[i])) {
      for (Tensor& item : *list) connect(item);
    } else {
      operation.attributes[parameter] = symbolic[i];
    }
  }

  const Metas metas = op.infer_static(symbolic);
  fallible_operations_ += !all_static(symbolic) ||
                          (op.mutation == Mutation::kData && may_overlap_) ||
                          (op.fails_on_data != nullptr && op.fails_on_data(symbolic));
  may_overlap_ |= op.name == "expand";

  Tensors results;
  if (op.mutation != Mutation::kNone) {
    const Binding& target = binding_of(std::get<Tensor>(symbolic[0]));
    target.placeholder.state()->meta = metas[0];
    target.placeholder.state()->strides.resize(metas[0].shape.size());
    operation.outputs.push_back(target.name);
    results.push_back(target.placeholder);
  } else {
    for (const Meta& meta : metas) {
      const std::string name = "t" + std::to_string(program_.temporaries.size());
      program_.temporaries.push_back({name, meta});
      operation.outputs.push_back(name);
      results.push_back(bind(Tensor::placeholder(meta), name).placeholder);
    }
  }
  program_.operations.push_back(std::move(operation));
  return results;
}

void Recorder::fetch(const Tensor& tensor) { program_.fetches.push_back(binding_of(tensor).name); }

const Recorder::Binding& Recorder::bind(const Tensor& tensor, const std::string& name) {
  Tensor placeholder = tensor;
  if (!tensor.is_placeholder()) {
    placeholder = Tensor::placeholder(tensor.meta());
    placeholder.state()->stop_gradient = tensor.state()->stop_gradient;
    may_overlap_ |= tensor.overlaps_itself();
    bindings_[tensor.state().get()] = {tensor, placeholder, name};
  }
  return bindings_[placeholder.state().get()] = {placeholder, placeholder, name};
}

const Recorder::Binding& Recorder::binding_of(const Tensor& tensor) {
  if (const auto found = bindings_.find(tensor.state().get()); found != bindings_.end()) {
    return found->second;
  }
  if (tensor.is_placeholder()) fail(ErrorKind::kRuntime, "a placeholder of another program");
  const std::string name = "c" + std::to_string(program_.constants.size());
  program_.constants[name] = tensor;
  return bind(tensor, name);
}

}  // namespace tensorsift::engine
