#pragma once

#include <vector>

#include "engine/program/ir.h"

namespace tensorsift::engine::ir {

// Groups the values that may share storage. Feeds and captured tensors may all overlap, so they
// are one group; a list is in one group with its items.
class Aliases {
 public:
  struct Group {
    bool is_external = false;  // The caller holds it.
    bool is_returned = false;
    bool is_written = false;  // Its data or a layout, anywhere in the program.
    bool has_views = false;
  };

  explicit Aliases(const Program& program);

  // The same object for all values of a group.
  const Group& of(Value value) { return groups_[root_of(value)]; }
  void merge(Value a, Value b);

 private:
  uint32_t root_of(uint32_t value);

  std::vector<uint32_t> parents_;
  std::vector<Group> groups_;  // Valid at the roots.
};

// Values that a pass has found to be the same as earlier ones.
class Replacements {
 public:
  explicit Replacements(const Program& program) : replacements_(program.types.size()) {}

  void add(Value old_value, Value new_value) { replacements_[old_value] = new_value; }
  void apply(Operation& operation) const;
  void apply(std::vector<Value>& values) const;

 private:
  std::vector<std::optional<Value>> replacements_;
};

}  // namespace tensorsift::engine::ir
