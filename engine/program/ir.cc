#include "engine/program/ir.h"

#include "engine/program/text.h"

namespace tensorsift::engine::ir {
namespace {

std::string name_of(Value value) { return "%" + std::to_string(static_cast<size_t>(value)); }

// The tensors of the values defined so far: real ones when running, placeholders when verifying.
class Environment {
 public:
  explicit Environment(const Program& program)
      : program_(program), tensors_(program.types.size()) {}

  void define(Value value, const Tensor& tensor) {
    Tensor& slot = slot_of(value);
    if (slot.state() != nullptr) fail(ErrorKind::kRuntime, name_of(value) + " is defined twice");
    if (!program_.type_of(value).admits(tensor.meta())) {
      fail(ErrorKind::kRuntime, name_of(value) + " is declared " +
                                    engine::to_string(program_.type_of(value)) + " but is " +
                                    engine::to_string(tensor.meta()));
    }
    slot = tensor;
  }

  void define(const std::vector<Value>& values, std::span<const Tensor> tensors) {
    if (values.size() != tensors.size()) fail(ErrorKind::kRuntime, "wrong number of values");
    for (size_t i = 0; i < values.size(); ++i) define(values[i], tensors[i]);
  }

  const Tensor& read(Value value) {
    const Tensor& tensor = slot_of(value);
    if (tensor.state() == nullptr) fail(ErrorKind::kRuntime, name_of(value) + " is not defined");
    return tensor;
  }

  Tensors read(const std::vector<Value>& values) {
    Tensors tensors;
    for (const Value value : values) tensors.push_back(read(value));
    return tensors;
  }

  std::vector<Argument> arguments_of(const Operation& operation) {
    std::vector<Argument> arguments;
    arguments.reserve(operation.operands.size());
    for (const Operand& operand : operation.operands) {
      if (const auto* value = std::get_if<Value>(&operand)) {
        arguments.emplace_back(read(*value));
      } else if (const auto* list = std::get_if<std::vector<Value>>(&operand)) {
        arguments.emplace_back(read(*list));
      } else {
        arguments.push_back(std::get<Argument>(operand));
      }
    }
    return arguments;
  }

 private:
  Tensor& slot_of(Value value) {
    const auto index = static_cast<size_t>(value);
    if (index >= tensors_.size()) fail(ErrorKind::kRuntime, name_of(value) + " has no type");
    return tensors_[index];
  }

  const Program& program_;
  Tensors tensors_;
};

std::string list_values(const std::vector<Value>& values, const Program* typed_by = nullptr) {
  std::vector<std::string> items;
  for (const Value value : values) {
    items.push_back(name_of(value));
    if (typed_by != nullptr) items.back() += ": " + engine::to_string(typed_by->type_of(value));
  }
  return join(items);
}

std::string to_string(const Operation& operation, const Program& program) {
  std::vector<std::string> operands;
  for (const Operand& operand : operation.operands) {
    if (const auto* value = std::get_if<Value>(&operand)) {
      operands.push_back(name_of(*value));
    } else if (const auto* list = std::get_if<std::vector<Value>>(&operand)) {
      operands.push_back("[" + list_values(*list) + "]");
    } else {
      const std::string parameter(operation.op->parameters[operands.size()].name);
      operands.push_back(parameter + "=" + engine::to_string(std::get<Argument>(operand)));
    }
  }
  const std::string kernel(operation.kernel->name);
  return list_values(operation.results, &program) + " = " + operation.op->name + "(" +
         join(operands) + ")" + (kernel.empty() ? "" : " kernel " + kernel);
}

}  // namespace

Value Program::add_value(Meta type) {
  types.push_back(std::move(type));
  return static_cast<Value>(types.size() - 1);
}

void verify(const Program& program) {
  Environment environment(program);
  const auto declare = [&](Value value) {
    environment.define(value, Tensor::placeholder(program.type_of(value)));
  };
  for (const Value input : program.inputs) declare(input);
  for (const auto& constant : program.constants) declare(constant.first);
  for (const Operation& operation : program.operations) {
    const Operator& op = *operation.op;
    Tensors results;
    for (const Meta& meta : op.infer_static(op.bind(environment.arguments_of(operation)))) {
      results.push_back(Tensor::placeholder(meta));
    }
    environment.define(operation.results, results);
  }
  environment.read(program.outputs);
}

Tensors run(const Program& program, std::span<const Tensor> feeds) {
  Environment environment(program);
  environment.define(program.inputs, feeds);
  for (const auto& [value, tensor] : program.constants) environment.define(value, tensor);
  for (const Operation& operation : program.operations) {
    const std::vector<Argument> arguments = environment.arguments_of(operation);
    environment.define(operation.results, operation.op->run(*operation.kernel, arguments));
  }
  return environment.read(program.outputs);
}

std::string to_string(const Program& program) {
  std::string text = "program(" + list_values(program.inputs, &program) + ") {\n";
  for (const auto& constant : program.constants) {
    text += "  " + list_values({constant.first}, &program) + " = constant\n";
  }
  for (const Operation& operation : program.operations) {
    text += "  " + to_string(operation, program) + "\n";
  }
  return text + "  return " + list_values(program.outputs) + "\n}\n";
}

}  // namespace tensorsift::engine::ir
