#include "engine/program/recorder.h"

#include <algorithm>
#include <utility>

#include "engine/faults/programs.h"

namespace tensorsift::engine {
namespace {

constexpr size_t kUsualLength = 16;

thread_local Recorder* active_recorder = nullptr;

}  // namespace

Recorder::Recorder() : enclosing_(active_recorder) {
  program_.operations.reserve(kUsualLength);
  program_.temporaries.reserve(kUsualLength);
  bindings_.reserve(2 * kUsualLength);
  active_recorder = this;
}

Recorder::~Recorder() { active_recorder = enclosing_; }
Recorder* Recorder::active() { return active_recorder; }

Tensor Recorder::feed(const Tensor& input) {
  if (const auto found = bindings_.find(input.state().get()); found != bindings_.end()) {
    return found->second.placeholder;
  }
  const std::string name = "x" + std::to_string(program_.feeds.size());
  program_.feeds.push_back({name, input.meta()});
  return bind(input, name).placeholder;
}

void Recorder::note_literal(const Tensor& constant) {
  program_.literals.insert(binding_of(constant).name);
}

Tensors Recorder::record(const Operator& op, Arguments bound) {
  const Definition& definition = definition_of(op);
  legacy::Operation operation{.type = definition.legacy_type};
  ArgumentList symbolic;
  for (size_t i = 0; i < bound.size(); ++i) {
    symbolic.push_back(connect(bound[i], definition.inputs[i], operation));
  }

  const Metas metas = op.infer_static(symbolic);
  // Only the run can tell whether a write is to a leaf, or to elements that overlap.
  const bool may_refuse_write =
      op.mutation != Mutation::kNone && (std::get<Tensor>(symbolic[0]).requires_gradient() ||
                                         (op.mutation == Mutation::kData && may_overlap_));
  fallible_operations_ += may_refuse_write || may_fail(op, symbolic);
  may_overlap_ |= definition.is("expand") || definition.is("unfold");

  Tensors results;
  if (op.mutation != Mutation::kNone) {
    const Binding& target = binding_of(std::get<Tensor>(symbolic[0]));
    target.placeholder.state()->meta = metas[0];
    target.placeholder.state()->strides.resize(metas[0].shape.size());
    operation.outputs.push_back(target.name);
    results.push_back(target.placeholder);
  } else {
    for (const Meta& meta : metas) {
      const legacy::Variable& variable =
          program_.temporaries.emplace_back(declare(definition, symbolic, meta));
      operation.outputs.push_back(variable.name);
      results.push_back(bind(Tensor::placeholder(meta), variable.name, variable.kind).placeholder);
    }
  }
  program_.operations.push_back(std::move(operation));
  return results;
}

Argument Recorder::connect(const Argument& argument, const LegacyNames& names,
                           legacy::Operation& operation) {
  if (const auto* tensor = std::get_if<Tensor>(&argument)) {
    const Binding& binding = binding_of(*tensor);
    operation.inputs.emplace_back(legacy::Slot{names.slot}).variables.push_back(binding.name);
    return binding.placeholder;
  }
  if (const auto* list = std::get_if<Tensors>(&argument)) {
    legacy::VariableNames& variables =
        operation.inputs.emplace_back(legacy::Slot{names.list_slot}).variables;
    Tensors placeholders;
    for (const Tensor& item : *list) {
      const Binding& binding = binding_of(item);
      placeholders.push_back(binding.placeholder);
      variables.push_back(binding.name);
    }
    if (faults::kListSlotSortsVariables.is_on()) std::ranges::sort(variables);
    return placeholders;
  }
  if (!std::holds_alternative<None>(argument))
    operation.attributes.push_back({names.attribute, argument});
  return argument;
}

legacy::Variable Recorder::declare(const Definition& definition, Arguments symbolic,
                                   const Meta& meta) {
  using enum legacy::Kind;
  std::string name = "t" + std::to_string(program_.temporaries.size());
  if (definition.is("selected_rows") ||
      (definition.is("share_data") &&
       binding_of(std::get<Tensor>(symbolic[0])).kind == kSelectedRows)) {
    return {std::move(name), meta, kSelectedRows};
  }
  if (definition.declares_raw) return {std::move(name), {.shape = meta.shape}, kRaw};
  return {std::move(name), meta, meta.raw ? kRaw : kDense};
}

void Recorder::fetch(const Tensor& tensor) { program_.fetches.push_back(binding_of(tensor).name); }

const Recorder::Binding& Recorder::bind(const Tensor& tensor, const std::string& name,
                                        legacy::Kind kind) {
  Tensor placeholder = tensor;
  if (!tensor.is_placeholder()) {
    placeholder = Tensor::placeholder(tensor.meta());
    placeholder.state()->stop_gradient = !tensor.requires_gradient();
    may_overlap_ |= tensor.overlaps_itself();
    bindings_[tensor.state().get()] = {tensor, placeholder, name, kind};
  }
  return bindings_[placeholder.state().get()] = {placeholder, placeholder, name, kind};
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
