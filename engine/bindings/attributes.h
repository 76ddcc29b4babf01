// The tensor's attributes other than operators. Eager and traced code both use this one table.
#pragma once

#include <string_view>

#include "engine/bindings/objects.h"

namespace tensorsift::engine {

enum class AttributeKind { kProperty, kMethod };

struct Attribute {
  const char* name;
  AttributeKind kind;
  py::object (*get)(const Tensor&);
  void (*set)(const Tensor&, py::handle) = nullptr;
};

const Attribute* find_attribute(std::string_view name);

// The attribute as a function of the tensor object.
py::cpp_function getter_of(const Attribute& attribute);

void bind_attributes();

}  // namespace tensorsift::engine
