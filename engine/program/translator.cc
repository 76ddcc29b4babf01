#include "engine/program/translator.h"

#include <unordered_map>

#include "engine/faults/programs.h"

namespace tensorsift::engine {
namespace {

// The legacy executor chooses at run time; here attributes settle the choice once.
const Kernel& lower(const Operator& op, Arguments arguments) {
  if (op.name == "unique" && faults::kUniqueIgnoresIsSorted.is_on()) return op.kernel;
  return op.kernel_for(arguments);
}

class Translator {
 public:
  ir::Program translate(const legacy::Program& source) && {
    for (const legacy::Variable& feed : source.feeds) {
      target_.inputs.push_back(define(feed.name, feed.meta));
    }
    for (const auto& [name, tensor] : source.constants) {
      target_.constants.emplace_back(define(name, tensor.meta()), tensor);
    }
    for (const legacy::Operation& operation : source.operations) append(operation);
    for (const std::string& name : source.fetches) target_.outputs.push_back(latest(name));
    return std::move(target_);
  }

 private:
  ir::Value define(const std::string& name, const Meta& type) {
    return latest_[name] = target_.add_value(type);
  }

  ir::Value latest(const std::string& name) const {
    const auto found = latest_.find(name);
    if (found == latest_.end()) fail(ErrorKind::kRuntime, "variable " + name + " has no value");
    return found->second;
  }

  ir::Operand operand_for(const legacy::Operation& source, const Parameter& parameter,
                          const Argument& argument) const {
    const auto slot = source.inputs.find(parameter.name);
    if (slot == source.inputs.end()) return argument;
    if (parameter.kind != ParameterKind::kTensors) return latest(slot->second[0]);
    std::vector<ir::Value> values;
    for (const std::string& name : slot->second) values.push_back(latest(name));
    return values;
  }

  void append(const legacy::Operation& source) {
    const Operator& op = legacy::operator_of(source);
    const std::vector<Argument> arguments =
        legacy::arguments_of(source, op, [this](const std::string& name) {
          return Tensor::placeholder(target_.type_of(latest(name)));
        });
    ir::Operation operation{.op = &op, .kernel = &lower(op, arguments)};
    for (size_t i = 0; i < arguments.size(); ++i) {
      operation.operands.push_back(operand_for(source, op.parameters[i], arguments[i]));
    }
    // Inferred afresh: a legacy declaration describes only the first write to its variable.
    const Metas types = op.infer_static(arguments);
    for (size_t i = 0; i < types.size(); ++i) {
      operation.results.push_back(define(source.outputs[i], types[i]));
    }
    target_.operations.push_back(std::move(operation));
  }

  ir::Program target_;
  std::unordered_map<std::string, ir::Value> latest_;
};

}  // namespace

ir::Program translate(const legacy::Program& program) {
  ir::Program translated = Translator().translate(program);
  ir::verify(translated);
  return translated;
}

}  // namespace tensorsift::engine
