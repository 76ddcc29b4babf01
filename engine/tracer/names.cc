// Globals, cells and attributes, as the simulation sees them.
#include <algorithm>

#include "engine/bindings/attributes.h"
#include "engine/core/error.h"
#include "engine/faults/tracer.h"
#include "engine/tracer/simulator.h"
#include "engine/tracer/stand_in.h"

namespace tensorsift::engine::tracer {
namespace {

bool took_gradient(const Shadow& shadow) {
  return is_tensor_object(shadow.value) && !unwrap_tensor(shadow.value).aliases()->writes.empty();
}

}  // namespace

py::object Simulator::load_name(const py::object& names, py::handle name) {
  if (!PyDict_CheckExact(names.ptr())) throw Break("a namespace of type " + type_name(names));
  return variables_.read({Tracker::Source::kName, names, borrow(name)});
}

void Simulator::store_name(const py::object& names, py::handle name, py::object value) {
  Variable& variable =
      variables_.write({Tracker::Source::kName, names, borrow(name)}, std::move(value));
  if (faults::kLostGlobalWrite.is_on()) variable.written = call_depth_ == 0;
}

py::object Simulator::load_cell(const py::object& cell) {
  return owns(cell) ? Interpreter::load_cell(cell)
                    : variables_.read({Tracker::Source::kCell, cell});
}

void Simulator::store_cell(const py::object& cell, py::object value) {
  if (owns(cell)) return Interpreter::store_cell(cell, std::move(value));
  variables_.write({Tracker::Source::kCell, cell}, std::move(value));
}

// Eager code has the same table behind the same class, so the placeholder itself can be asked.
py::object Simulator::tensor_attribute(const py::object& tensor, py::handle name) {
  const auto text = name.cast<std::string>();
  if ((text == "size" && faults::kSizeAsMethod.is_on()) ||
      (text == "numel" && faults::kNumelFoldedToInt.is_on())) {
    return checked(PyMethod_New(getter_of(*find_attribute("size")).ptr(), tensor.ptr()));
  }
  if (text == "size" && faults::kSizeAsTensor.is_on()) return tensor.attr("numel")();
  if (!is_traceable_member(text)) {
    if (py::hasattr(tensor_class(), name)) throw Break("the attribute " + text + " of a tensor");
    if (faults::kMissingAttributeEscapes.is_on()) fail(ErrorKind::kRuntime, "cannot trace " + text);
  }
  // Guards do not say which inputs share storage, and so which of them such a write reached.
  if (text == "stop_gradient" && std::ranges::any_of(variables_.shadows(), took_gradient)) {
    throw Break("stop_gradient, after a write of values that require gradients");
  }
  return tensor.attr(name);
}

py::object Simulator::load_attribute(const py::object& owner, py::handle name) {
  const auto text = name.cast<std::string_view>();
  if (text == "__name__" && PyType_Check(owner.ptr())) return owner.attr(name);
  // These lead to real classes, frames and namespaces, which have no shadows.
  if (text.starts_with("__")) throw Break("a special attribute");
  if (PyModule_CheckExact(owner.ptr())) {
    py::object value = load_name(borrow(PyModule_GetDict(owner.ptr())), name);
    if (!value) throw Break("an attribute that a module lacks or computes");
    return value;
  }
  const Kind kind = kind_of(owner);
  if (kind == Kind::kTensor) return tensor_attribute(owner, name);
  if (is_data(kind) || PyExceptionInstance_Check(owner.ptr())) return owner.attr(name);
  throw Break("an attribute of " + real_type_name(owner));
}

}  // namespace tensorsift::engine::tracer
