// Removes operations whose results nothing reads, and which have no other effect.
#include <algorithm>

#include "engine/faults/programs.h"
#include "engine/program/passes/aliases.h"
#include "engine/program/passes/passes.h"

namespace tensorsift::engine::ir {
namespace {

// Another value may see the write; and a view may overlap itself, which makes writing an error.
bool is_shared(const Aliases::Group& target) {
  if (faults::kDceDropsWriteThroughView.is_on()) return target.is_external && !target.has_views;
  return target.is_external || target.has_views;
}

bool has_effect(const Program& program, const Operation& operation, Aliases& aliases) {
  if (operation.code != OpCode::kApply) return false;
  if (operation.is_random()) return true;  // Later draws depend on it.
  if (operation.writes() && is_shared(aliases.of(operation.results[0]))) return true;
  return may_fail(*operation.definition->op, arguments_of(operation, program.types));
}

}  // namespace

bool eliminate_dead_code(Program& program) {
  Aliases aliases(program);
  std::vector<bool> is_read(program.types.size());
  for (const Value output : program.outputs) is_read[output] = true;
  for (size_t i = program.operations.size(); i-- > 0;) {
    Operation& operation = program.operations[i];
    if (std::ranges::any_of(operation.results,
                            [&](Value result) -> bool { return is_read[result]; }) ||
        has_effect(program, operation, aliases)) {
      operation.for_each_value([&](Value value) { is_read[value] = true; });
    } else {
      operation.results.clear();
    }
  }
  return std::erase_if(program.operations,
                       [](const Operation& operation) { return operation.results.empty(); }) > 0;
}

}  // namespace tensorsift::engine::ir
