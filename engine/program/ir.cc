#include "engine/program/ir.h"

#include "engine/faults/programs.h"
#include "engine/program/selected_rows.h"
#include "engine/program/text.h"

namespace tensorsift::engine::ir {
namespace {

std::string declaration(const Program& program, Value value) {
  return name_of(value) + ": " + type_text(program.types[value]);
}

std::string to_string(const Program& program, const Operation& operation,
                      const std::string& indent) {
  constexpr std::string_view kNames[] = {"", "constant", "combine", "to_dense", "fused"};
  const Operator* op = operation.definition != nullptr ? operation.definition->op : nullptr;
  std::vector<std::string> results, operands;
  for (const Value value : operation.results) results.push_back(declaration(program, value));
  for (const Operand& operand : operation.operands) {
    const auto* value = std::get_if<Value>(&operand);
    const bool is_named =
        op != nullptr && (value == nullptr || tensors_in(program.types[*value]).empty());
    operands.push_back(
        (is_named ? std::string(op->parameters[operands.size()].name) + "=" : "") +
        (value != nullptr ? name_of(*value) : engine::to_string(std::get<Argument>(operand))));
  }
  std::string text =
      indent + join(results) + " = " +
      std::string(op != nullptr ? op->name : kNames[static_cast<int>(operation.code)]) + "(" +
      join(operands) + ")";
  if (const Kernel* kernel = operation.choice.kernel) {
    const bool is_named = !kernel->name.empty() && kernel->name != op->name;
    text += " on " + to_string(operation.choice.key) +
            (is_named ? " as " + std::string(kernel->name) : "");
  }
  if (operation.body.empty()) return text + "\n";
  text += " {\n";
  for (const Operation& inner : operation.body) text += to_string(program, inner, indent + "  ");
  return text + indent + "}\n";
}

}  // namespace

Value Program::add_value(Argument type) {
  types.push_back(std::move(type));
  return static_cast<Value>(types.size() - 1);
}

Operation Program::constant(Argument value) {
  const auto* tensor = std::get_if<Tensor>(&value);
  const Value result = add_value(tensor != nullptr ? Tensor::placeholder(tensor->meta()) : value);
  Operation operation{.code = OpCode::kConstant, .results = {result}};
  operation.operands.emplace_back(std::move(value));
  return operation;
}

ArgumentList arguments_of(const Operation& operation, const std::vector<Argument>& values) {
  ArgumentList arguments;
  for (const Operand& operand : operation.operands) {
    const auto* value = std::get_if<Value>(&operand);
    arguments.push_back(value != nullptr ? values[*value] : std::get<Argument>(operand));
  }
  return arguments;
}

Metas infer_meta(const Definition& definition, Arguments types) {
  if (faults::kDpsgdLacksInferMeta.is_on() && definition.is("dpsgd")) {
    return {{std::get<Tensor>(types[0]).dtype(), {0}}};
  }
  return definition.op->infer_static(types);
}

std::vector<int64_t> last_reads(const Program& program) {
  std::vector<int64_t> last(program.types.size(), kNeverRead);
  for (int64_t i = 0; i < std::ssize(program.operations); ++i) {
    program.operations[i].for_each_value([&](Value value) { last[value] = i; });
  }
  for (const Value output : program.outputs) last[output] = std::ssize(program.operations);
  return last;
}

std::string name_of(Value value) { return "%" + std::to_string(value); }

std::string type_text(const Argument& type) {
  if (std::holds_alternative<Tensor>(type) || std::holds_alternative<Tensors>(type)) {
    const auto* tensor = std::get_if<Tensor>(&type);
    return (tensor != nullptr && is_selected_rows(*tensor) ? "selected_rows " : "") +
           engine::to_string(type);
  }
  return std::holds_alternative<Ints>(type) ? "int_array" : "scalar";
}

std::string to_string(const Program& program) {
  std::vector<std::string> inputs, outputs;
  for (uint32_t i = 0; i < program.feeds.size(); ++i)
    inputs.push_back(declaration(program, Value{i}));
  for (const Value output : program.outputs) outputs.push_back(name_of(output));
  std::string text = "program(" + join(inputs) + ") {\n";
  for (const auto& capture : program.captured)
    text += "  " + declaration(program, capture.first) + " = captured\n";
  for (const Operation& operation : program.operations) text += to_string(program, operation, "  ");
  return text + "  return " + join(outputs) + "\n}\n";
}

}  // namespace tensorsift::engine::ir
