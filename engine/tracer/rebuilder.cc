#include "engine/tracer/rebuilder.h"

#include <algorithm>

#include "engine/faults/tracer.h"

namespace tensorsift::engine::tracer {
namespace {

// A dict's iterator is not among them: its pickle is a list, which would miss later changes.
bool is_sequence_iterator(py::handle value) {
  constexpr std::string_view kNames[] = {"list_iterator",        "tuple_iterator", "range_iterator",
                                         "list_reverseiterator", "enumerate",      "zip"};
  return std::ranges::count(kNames, Py_TYPE(value.ptr())->tp_name) > 0;
}

bool have_same_keys(const py::dict& a, const py::dict& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const auto& x, const auto& y) { return x.first.is(y.first); });
}

}  // namespace

const py::object& Rebuilder::substitute(py::handle shadow, py::object real) {
  return (rebuilt_[shadow.ptr()] = {borrow(shadow), std::move(real)}).second;
}

py::object Rebuilder::rebuild(py::handle shadow, int depth) {
  if (!shadow) return {};
  if (const auto known = rebuilt_.find(shadow.ptr()); known != rebuilt_.end()) {
    return known->second.second;
  }
  if (++depth > kMaxNesting) throw CannotRebuild("a value that is nested too deeply", {});
  switch (kind_of(shadow)) {
    case Kind::kConstant:
    case Kind::kFixed:
      return borrow(shadow);
    case Kind::kTensor:
      on_new_tensor_(shadow);
      return substitute(shadow, borrow(shadow));
    case Kind::kTuple:
    case Kind::kSlice:
    case Kind::kMethod: {
      py::list parts;
      for (const py::handle part : parts_of(shadow)) parts.append(rebuild(part, depth));
      // A cycle through one of the parts has come back to it already.
      if (rebuilt_.contains(shadow.ptr())) return rebuild(shadow);
      return substitute(shadow, with_parts(shadow, parts));
    }
    case Kind::kList:
      if (faults::kSharedListRebuiltTwice.is_on()) return refill(py::list(), shadow, depth);
      return refill(substitute(shadow, py::list()), shadow, depth);
    case Kind::kDict:
      return refill(substitute(shadow, py::dict()), shadow, depth);
    case Kind::kNamespace: {
      py::object real = substitute(shadow, foreign_types().simple_namespace());
      refill(real.attr("__dict__"), shadow.attr("__dict__"), depth);
      return real;
    }
    case Kind::kCell: {
      py::object real = substitute(shadow, checked(PyCell_New(nullptr)));
      checked(PyCell_Set(real.ptr(), rebuild(PyCell_GET(shadow.ptr()), depth).ptr()));
      return real;
    }
    case Kind::kFunction:
      return rebuild_function(shadow, depth);
    case Kind::kOpaque:
      break;
  }
  if (is_sequence_iterator(shadow) || PyExceptionInstance_Check(shadow.ptr())) {
    return rebuild_from_pickle_state(shadow, depth);
  }
  throw CannotRebuild("keeping a " + type_name(shadow), borrow(shadow));
}

py::object Rebuilder::rebuild_function(py::handle shadow, int depth) {
  const auto* original = reinterpret_cast<PyFunctionObject*>(shadow.ptr());
  py::object real =
      substitute(shadow, checked(PyFunction_New(original->func_code, original->func_globals)));
  auto* copy = reinterpret_cast<PyFunctionObject*>(real.ptr());
  for (const auto member : {&PyFunctionObject::func_defaults, &PyFunctionObject::func_kwdefaults,
                            &PyFunctionObject::func_annotations, &PyFunctionObject::func_closure}) {
    copy->*member = rebuild(original->*member, depth).release().ptr();
  }
#if PY_MINOR_VERSION >= 14
  copy->func_annotate = rebuild(original->func_annotate, depth).release().ptr();
#endif
  return real;
}

py::object Rebuilder::rebuild_from_pickle_state(py::handle shadow, int depth) {
  const py::tuple recipe = shadow.attr("__reduce__")();
  py::object real = substitute(shadow, recipe[0](*rebuild(recipe[1], depth)));
  if (faults::kResumeRestartsLoop.is_on() && PyIter_Check(shadow.ptr()) != 0) return real;
  if (recipe.size() > 2 && !recipe[2].is_none())
    real.attr("__setstate__")(rebuild(recipe[2], depth));
  return real;
}

py::object Rebuilder::refill(py::object real, py::handle shadow, int depth) {
  if (PyList_Check(shadow.ptr())) {
    py::list items;
    for (const py::handle item : shadow) items.append(rebuild(item, depth));
    checked(PyList_SetSlice(real.ptr(), 0, PY_SSIZE_T_MAX, items.ptr()));
    return real;
  }
  const py::dict entries;
  for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(shadow)) {
    const py::object real_key = rebuild(key, depth);
    entries[real_key] = rebuild(value, depth);
  }
  // Clearing would move the entries under a loop that is going over them.
  if (!have_same_keys(real, entries)) PyDict_Clear(real.ptr());
  checked(PyDict_Update(real.ptr(), entries.ptr()));
  return real;
}

}  // namespace tensorsift::engine::tracer
