#include "engine/program/passes/aliases.h"

#include <numeric>

namespace tensorsift::engine::ir {

Aliases::Aliases(const Program& program)
    : parents_(program.types.size()), groups_(program.types.size()) {
  std::iota(parents_.begin(), parents_.end(), 0);
  std::optional<Value> first_external;
  const auto add_external = [&](Value value) {
    groups_[value].is_external = true;
    if (!first_external) first_external = value;
    merge(*first_external, value);
  };
  for (uint32_t i = 0; i < program.feeds.size(); ++i) add_external(Value{i});
  for (const auto& capture : program.captured) add_external(capture.first);

  for (const Operation& operation : program.operations) {
    if (operation.writes()) {
      groups_[operation.results[0]].is_written = true;
      merge(operation.value_at(0), operation.results[0]);
    } else if (operation.code != OpCode::kApply || operation.definition->op->may_return_view) {
      operation.for_each_value([&](Value operand) {
        if (tensors_in(program.types[operand]).empty()) return;
        groups_[root_of(operand)].has_views = true;
        for (const Value result : operation.results) merge(operand, result);
      });
    }
  }
  for (const Value output : program.outputs) groups_[root_of(output)].is_returned = true;
}

void Aliases::merge(Value a, Value b) {
  const uint32_t kept = root_of(a);
  const uint32_t joined = root_of(b);
  parents_[joined] = kept;
  groups_[kept].is_external |= groups_[joined].is_external;
  groups_[kept].is_returned |= groups_[joined].is_returned;
  groups_[kept].is_written |= groups_[joined].is_written;
  groups_[kept].has_views |= groups_[joined].has_views;
}

uint32_t Aliases::root_of(uint32_t value) {
  while (parents_[value] != value) value = parents_[value] = parents_[parents_[value]];
  return value;
}

void Replacements::apply(Operation& operation) const {
  for (Operand& operand : operation.operands) {
    if (auto* value = std::get_if<Value>(&operand)) *value = replacements_[*value].value_or(*value);
  }
}

void Replacements::apply(std::vector<Value>& values) const {
  for (Value& value : values) value = replacements_[value].value_or(value);
}

}  // namespace tensorsift::engine::ir
