// Globals, cells and attributes.
#include "engine/bindings/attributes.h"
#include "engine/faults/tracer.h"
#include "engine/tracer/simulator.h"

namespace tensorsift::engine::tracer {
namespace {

using Source = Tracker::Source;

py::object tensor_attribute(const py::object& tensor, py::handle name, std::string_view text) {
  const Attribute* attribute = find_attribute(text);
  if (attribute == nullptr) return tensor.attr(name);  // An operator, or an AttributeError.
  AttributeKind kind = attribute->kind;
  if (text == "size" && faults::kSizeAsMethod.is_on()) kind = AttributeKind::kMethod;
  const py::object getter = getter_of(*attribute);
  return kind == AttributeKind::kProperty ? getter(tensor)
                                          : checked(PyMethod_New(getter.ptr(), tensor.ptr()));
}

}  // namespace

py::object Simulator::load_global(const Frame& frame, py::handle name) {
  for (const char* scope : {"__globals__", "__builtins__"}) {
    const py::object names = frame.function.attr(scope);
    if (!PyDict_CheckExact(names.ptr()))
      throw Unsupported("a namespace of type " + type_name(names));
    if (py::object value = variables_.read({Source::kName, names, borrow(name)})) return value;
  }
  PyErr_Format(PyExc_NameError, "name '%U' is not defined", name.ptr());
  throw py::error_already_set();
}

py::object Simulator::load_cell(const py::object& cell) {
  return owns(cell) ? borrow(PyCell_GET(cell.ptr())) : variables_.read({Source::kCell, cell});
}

void Simulator::store_cell(const py::object& cell, py::object value) {
  if (!owns(cell)) return variables_.write({Source::kCell, cell}, std::move(value));
  checked(PyCell_Set(cell.ptr(), value.ptr()));
}

py::object Simulator::load_attribute(const py::object& owner, py::handle name) {
  const auto text = name.cast<std::string>();
  if (text == "__name__" && PyType_Check(owner.ptr())) return owner.attr(name);
  // These lead to real classes, frames and namespaces, which have no shadows.
  if (text.starts_with("__")) throw Unsupported("a special attribute");
  if (PyModule_CheckExact(owner.ptr())) {
    py::object value = variables_.read({Source::kName, owner.attr("__dict__"), borrow(name)});
    if (!value) throw Unsupported("an attribute that a module lacks or computes");
    return value;
  }
  const Kind kind = kind_of(owner);
  if (kind == Kind::kTensor) return tensor_attribute(owner, name, text);
  if (kind < Kind::kFixed || PySlice_Check(owner.ptr()) || PyExceptionInstance_Check(owner.ptr())) {
    return owner.attr(name);
  }
  throw Unsupported("an attribute of " + type_name(owner));
}

}  // namespace tensorsift::engine::tracer
