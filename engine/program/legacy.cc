#include "engine/program/legacy.h"

#include <algorithm>

#include "engine/core/elements.h"
#include "engine/faults/programs.h"
#include "engine/program/kernel_registry.h"
#include "engine/program/selected_rows.h"
#include "engine/program/text.h"

namespace tensorsift::engine::legacy {
namespace {

bool overwrites_first_input(const Operation& operation, const Definition& in_place) {
  const Slot* target = operation.slot(in_place.inputs[0].slot);
  return target != nullptr && target->variables == operation.outputs;
}

// A variable stays SelectedRows until something reads it that has no kernel for them.
const Tensor& read_dense(Scope& scope, std::string_view name) {
  Tensor& tensor = scope.read(name);
  if (is_selected_rows(tensor)) tensor = to_dense(tensor);
  return tensor;
}

std::string to_string(const Variable& variable) {
  const std::string type = variable.kind == Kind::kRaw ? "raw" : engine::to_string(variable.meta);
  return variable.name + (variable.kind == Kind::kSelectedRows ? ": selected_rows " : ": ") + type;
}

std::string to_string(const Operation& operation) {
  std::vector<std::string> outputs, inputs, attributes;
  for (const std::string& slot : definition_of(operation).output_slots) {
    outputs.push_back(slot + "=" + operation.outputs[outputs.size()]);
  }
  for (const Slot& slot : operation.inputs) {
    inputs.push_back(std::string(slot.name) + "=[" + join(slot.variables) + "]");
  }
  for (const auto& [name, value] : operation.attributes) {
    attributes.push_back(std::string(name) + "=" + engine::to_string(value));
  }
  return std::string(operation.type) + "(" + join(inputs) + ")" +
         (attributes.empty() ? "" : " {" + join(attributes) + "}") + " -> " + join(outputs);
}

}  // namespace

const Slot* Operation::slot(std::string_view name) const {
  const auto found = std::ranges::find(inputs, name, &Slot::name);
  return found == inputs.end() ? nullptr : &*found;
}

Argument Operation::attribute(std::string_view name, const Parameter& parameter) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found != attributes.end() ? found->value : parameter.default_value.value_or(None{});
}

Scope::Scope(const Program& program, std::span<const Tensor> inputs) {
  variables_.reserve(program.feeds.size() + program.constants.size() + program.temporaries.size());
  auto next = inputs.begin();
  for (const Variable& feed : program.feeds) variables_[feed.name] = *next++;
  for (const auto& [name, tensor] : program.constants) {
    variables_[name] = next != inputs.end() ? *next++ : tensor;
  }
}

Tensor& Scope::read(std::string_view name) {
  const auto found = variables_.find(name);
  if (found == variables_.end()) {
    fail(ErrorKind::kRuntime, "variable " + std::string(name) + " has no value");
  }
  return found->second;
}

void Scope::write(const Operation& operation, const Tensors& results) {
  for (size_t i = 0; i < results.size(); ++i) variables_[operation.outputs[i]] = results[i];
}

const Definition& definition_of(const Operation& operation) {
  const auto& [functional, in_place] = variants_of(operation.type);
  const bool is_in_place = functional == nullptr ||
                           (in_place != nullptr && overwrites_first_input(operation, *in_place));
  const Definition& definition = is_in_place ? *in_place : *functional;
  const auto fits = [&](const Slot& slot) {
    return std::ranges::any_of(definition.inputs, [&](const LegacyNames& names) {
      return slot.name == names.list_slot ||
             (slot.name == names.slot && slot.variables.size() == 1);
    });
  };
  if (operation.outputs.size() != definition.output_slots.size() ||
      !std::ranges::all_of(operation.inputs, fits)) {
    fail(ErrorKind::kRuntime,
         std::string(operation.type) + ": the slots do not fit its definition");
  }
  return definition;
}

ArgumentList arguments_of(const Operation& operation, const Operator& op,
                          const std::function<Tensor(const std::string&)>& tensor_named) {
  ArgumentList arguments;
  for (const LegacyNames& names : engine::definition_of(op).inputs) {
    if (const Slot* single = operation.slot(names.slot)) {
      arguments.emplace_back(tensor_named(single->variables[0]));
    } else if (const Slot* list = operation.slot(names.list_slot)) {
      Tensors tensors;
      for (const std::string& name : list->variables) tensors.push_back(tensor_named(name));
      arguments.emplace_back(std::move(tensors));
    } else {
      arguments.push_back(operation.attribute(names.attribute, op.parameters[arguments.size()]));
    }
  }
  op.bind_in_place(arguments);
  return arguments;
}

void check_feeds(std::span<const Variable> declared, std::span<const Tensor> feeds) {
  if (feeds.size() > declared.size()) fail(ErrorKind::kRuntime, "too many feeds");
  for (size_t i = 0; i < declared.size(); ++i) {
    const bool is_given =
        i < feeds.size() && feeds[i].state() != nullptr && !feeds[i].is_placeholder();
    if (is_given && declared[i].meta.admits(feeds[i].meta())) continue;
    fail(ErrorKind::kRuntime, "feed " + declared[i].name + " is declared " +
                                  engine::to_string(declared[i].meta) + " but is " +
                                  (is_given ? engine::to_string(feeds[i].meta()) : "missing"));
  }
}

Tensors run(const Program& program, std::span<const Tensor> feeds, Backend backend) {
  check_feeds(program.feeds, feeds);
  Scope scope(program, feeds);
  for (const Operation& operation : program.operations) {
    const Definition& definition = definition_of(operation);
    const Operator& op = *definition.op;
    const ArgumentList arguments = arguments_of(operation, op, [&](const std::string& name) {
      return definition.takes_selected_rows ? scope.read(name) : read_dense(scope, name);
    });
    const KernelChoice choice = kernel_registry().choose(
        op, op.kernel_for(arguments), kernel_key(definition, arguments, backend));
    scope.write(operation, op.run(*choice.kernel, arguments));
  }
  Tensors outputs;
  for (const std::string& name : program.fetches) {
    Tensor output = read_dense(scope, name);
    if (faults::kFetchCopiesStridedView.is_on() && !output.is_contiguous()) {
      output = copy_as(output, output.dtype());
    }
    outputs.push_back(std::move(output));
  }
  return outputs;
}

std::string to_string(const Program& program) {
  std::string text;
  for (const Variable& feed : program.feeds) text += "feed " + to_string(feed) + "\n";
  for (const auto& [name, tensor] : program.constants) {
    text += "constant " + to_string(Variable{name, tensor.meta()}) + "\n";
  }
  for (const Variable& variable : program.temporaries) text += "var " + to_string(variable) + "\n";
  for (const Operation& operation : program.operations) text += to_string(operation) + "\n";
  return text + "fetch " + join(program.fetches) + "\n";
}

}  // namespace tensorsift::engine::legacy
