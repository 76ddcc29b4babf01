#include "engine/tracer/stand_in.h"

#include <utility>

namespace tensorsift::engine::tracer {
namespace {

struct StandIn {
  PyObject base;
  const PyTypeObject* real_type;  // Kept alive by the guard.
};

PyTypeObject* stand_in_class = nullptr;
thread_local bool stand_in_used = false;

template <auto kFailure, typename... Parameters>
auto refuse(Parameters...) {
  stand_in_used = true;
  PyErr_SetString(PyExc_TypeError, "this object is not known while tracing");
  return kFailure;
}

}  // namespace

// Only the operations that succeed on a plain `object` need a slot; the rest raise as they are.
void define_stand_in_class() {
  constexpr PyObject* kNull = nullptr;
  static PyType_Slot slots[] = {
      {Py_tp_repr, reinterpret_cast<void*>(refuse<kNull, PyObject*>)},
      {Py_tp_hash, reinterpret_cast<void*>(refuse<Py_hash_t{-1}, PyObject*>)},
      {Py_tp_getattro, reinterpret_cast<void*>(refuse<kNull, PyObject*, PyObject*>)},
      {Py_tp_richcompare, reinterpret_cast<void*>(refuse<kNull, PyObject*, PyObject*, int>)},
      {Py_nb_bool, reinterpret_cast<void*>(refuse<-1, PyObject*>)},
      {},
  };
  static PyType_Spec spec = {"tensorsift.engine.StandIn", sizeof(StandIn), 0, Py_TPFLAGS_DEFAULT,
                             slots};
  stand_in_class = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

py::object make_stand_in(py::handle real) {
  py::object stand_in = checked(PyType_GenericAlloc(stand_in_class, 0));
  reinterpret_cast<StandIn*>(stand_in.ptr())->real_type = Py_TYPE(real.ptr());
  return stand_in;
}

bool is_stand_in(py::handle value) { return value && Py_TYPE(value.ptr()) == stand_in_class; }

std::string real_type_name(py::handle value) {
  return is_stand_in(value) ? reinterpret_cast<StandIn*>(value.ptr())->real_type->tp_name
                            : type_name(value);
}

bool take_stand_in_use() { return std::exchange(stand_in_used, false); }

}  // namespace tensorsift::engine::tracer
