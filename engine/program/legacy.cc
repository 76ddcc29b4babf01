#include "engine/program/legacy.h"

#include <algorithm>
#include <unordered_map>

#include "engine/program/text.h"

namespace tensorsift::engine::legacy {
namespace {

struct Renaming {
  std::string_view legacy;
  std::string_view current;
};

constexpr Renaming kRenamings[] = {
    {"elementwise_add", "add"},
    {"elementwise_sub", "sub"},
    {"elementwise_mul", "mul"},
    {"elementwise_div", "div"},
    {"elementwise_floordiv", "floor_divide"},
    {"elementwise_mod", "remainder"},
    {"elementwise_pow", "pow"},
    {"elementwise_max", "maximum"},
    {"elementwise_min", "minimum"},
    {"reduce_sum", "sum"},
    {"reduce_mean", "mean"},
    {"reduce_prod", "prod"},
    {"reduce_max", "amax"},
    {"reduce_min", "amin"},
    {"reduce_any", "any"},
    {"reduce_all", "all"},
    {"matmul_v2", "matmul"},
    {"reshape2", "reshape"},
    {"concat", "cat"},
    {"clip", "clamp"},
    {"set_value", "setitem"},
};

bool overwrites_input(const Operation& operation) {
  if (operation.outputs.empty()) return false;
  return std::ranges::any_of(operation.inputs, [&](const auto& slot) {
    return std::ranges::count(slot.second, operation.outputs[0]) > 0;
  });
}

std::string to_string(const Operation& operation) {
  std::vector<std::string> slots, attributes;
  for (const auto& [slot, names] : operation.inputs)
    slots.push_back(slot + "=[" + join(names) + "]");
  for (const auto& [name, value] : operation.attributes) {
    attributes.push_back(name + "=" + engine::to_string(value));
  }
  return join(operation.outputs) + " = " + operation.type + "(" + join(slots) + ")" +
         (attributes.empty() ? "" : " {" + join(attributes) + "}");
}

}  // namespace

std::string_view type_of(const Operator& op) {
  std::string_view name = op.name;
  if (name.ends_with('_')) name.remove_suffix(1);
  const auto* renamed = std::ranges::find(kRenamings, name, &Renaming::current);
  return renamed == std::end(kRenamings) ? name : renamed->legacy;
}

const Operator& operator_of(const Operation& operation) {
  const auto* renamed = std::ranges::find(kRenamings, operation.type, &Renaming::legacy);
  const std::string name(renamed == std::end(kRenamings) ? operation.type : renamed->current);
  const Operator* in_place = overwrites_input(operation) ? try_find_operator(name + '_') : nullptr;
  const Operator& op = in_place != nullptr ? *in_place : find_operator(name);
  if (operation.outputs.size() != op.result_count) {
    fail(ErrorKind::kRuntime, operation.type + ": wrong number of outputs");
  }
  return op;
}

std::vector<Argument> arguments_of(const Operation& operation, const Operator& op,
                                   const std::function<Tensor(const std::string&)>& tensor_named) {
  std::vector<Argument> arguments;
  arguments.reserve(op.parameters.size());
  for (const Parameter& parameter : op.parameters) {
    const auto slot = operation.inputs.find(parameter.name);
    const auto attribute = operation.attributes.find(parameter.name);
    if (slot != operation.inputs.end()) {
      Tensors tensors;
      for (const std::string& name : slot->second) tensors.push_back(tensor_named(name));
      const bool single = parameter.kind != ParameterKind::kTensors && tensors.size() == 1;
      arguments.push_back(single ? Argument(tensors[0]) : Argument(std::move(tensors)));
    } else if (attribute != operation.attributes.end()) {
      arguments.push_back(attribute->second);
    } else {
      arguments.push_back(parameter.default_value.value_or(None{}));
    }
  }
  return op.bind(arguments);
}

Tensors run(const Program& program, std::span<const Tensor> feeds) {
  if (feeds.size() != program.feeds.size()) fail(ErrorKind::kRuntime, "wrong number of feeds");
  std::unordered_map<std::string, Tensor> scope(program.constants.begin(), program.constants.end());
  for (size_t i = 0; i < feeds.size(); ++i) scope[program.feeds[i].name] = feeds[i];
  const auto read = [&](const std::string& name) {
    const auto found = scope.find(name);
    if (found == scope.end()) fail(ErrorKind::kRuntime, "variable " + name + " has no value");
    return found->second;
  };
  for (const Operation& operation : program.operations) {
    const Operator& op = operator_of(operation);
    const std::vector<Argument> arguments = arguments_of(operation, op, read);
    const Tensors results = op.run(op.kernel_for(arguments), arguments);
    for (size_t i = 0; i < results.size(); ++i) scope[operation.outputs[i]] = results[i];
  }
  Tensors outputs;
  for (const std::string& name : program.fetches) outputs.push_back(read(name));
  return outputs;
}

std::string to_string(const Program& program) {
  std::string text;
  const auto declare = [&](std::string_view role, const std::string& name, const Meta& meta) {
    text += std::string(role) + " " + name + ": " + engine::to_string(meta) + "\n";
  };
  for (const Variable& feed : program.feeds) declare("feed", feed.name, feed.meta);
  for (const auto& [name, tensor] : program.constants) declare("constant", name, tensor.meta());
  for (const Variable& variable : program.temporaries) declare("var", variable.name, variable.meta);
  for (const Operation& operation : program.operations) text += to_string(operation) + "\n";
  return text + "fetch " + join(program.fetches) + "\n";
}

}  // namespace tensorsift::engine::legacy
