#include "engine/bindings/attributes.h"

#include <algorithm>
#include <numeric>

#include "engine/api.h"
#include "engine/bindings/data.h"
#include "engine/bindings/gradients.h"
#include "engine/core/elements.h"

namespace tensorsift::engine {
namespace {

using enum AttributeKind;

Tensor with_known_type(const Tensor& x) {
  if (x.meta().raw) fail_needs_data("the type of this tensor");
  return x;
}

Tensor with_known_shape(const Tensor& x) {
  if (!x.meta().is_static()) fail_needs_data("the shape of this tensor");
  return x;
}

py::object apply(std::string_view name, std::initializer_list<Argument> arguments) {
  return wrap(call(name, arguments)[0]);
}

py::object shape(const Tensor& x) {
  py::list extents;
  const Shape known = with_known_shape(x).shape();
  for (const int64_t extent : known) extents.append(extent);
  return std::move(extents);
}

py::object rank(const Tensor& x) { return py::int_(with_known_type(x).rank()); }
py::object dtype(const Tensor& x) { return wrap(with_known_type(x).dtype()); }
py::object size(const Tensor& x) { return py::int_(with_known_shape(x).numel()); }
py::object numel(const Tensor& x) { return wrap(fresh(as_tensor(with_known_shape(x).numel()))); }

py::object reverse_dims(const Tensor& x) {
  Ints dims(with_known_type(x).rank());
  std::iota(dims.rbegin(), dims.rend(), 0);
  return apply("permute", {x, dims});
}

py::object swap_last_dims(const Tensor& x) {
  if (with_known_type(x).rank() < 2) fail(ErrorKind::kValue, "mT needs at least two dims");
  return apply("transpose", {x, int64_t{-2}, int64_t{-1}});
}

py::object storage_id(const Tensor& x) {
  if (x.is_placeholder()) fail_needs_data("a tensor's storage");
  return py::int_(reinterpret_cast<uintptr_t>(x.storage_id()));
}

py::object to_list(const Tensor& x) { return to_numpy(x).attr("tolist")(); }

py::object length(const Tensor& x) {
  if (with_known_shape(x).rank() == 0) fail(ErrorKind::kType, "a 0-d tensor has no length");
  return py::int_(x.shape()[0]);
}

py::object iterate(const Tensor& x) {
  py::list rows;
  const auto count = length(x).cast<int64_t>();
  for (int64_t i = 0; i < count; ++i) rows.append(apply("select", {x, int64_t{0}, i}));
  return py::iter(rows);
}

py::object to_index(const Tensor& x) {
  if (category(with_known_type(x).dtype()) > Category::kInteger ||
      with_known_shape(x).numel() != 1) {
    fail(ErrorKind::kType, "only an integer tensor of one element is an index");
  }
  return checked(PyNumber_Long(to_scalar(x).ptr()));
}

py::object represent(const Tensor& x) {
  const std::string values = py::repr(to_list(x));
  return py::str("Tensor(" + values + ", " + to_string(x.meta()) + ")");
}

constexpr Attribute kAttributes[] = {
    {"shape", kProperty, shape},
    {"size", kProperty, size},
    {"ndim", kProperty, rank},
    {"dtype", kProperty, dtype},
    {"T", kProperty, reverse_dims},
    {"mT", kProperty, swap_last_dims},
    {"stop_gradient", kProperty, get_stop_gradient, assign_stop_gradient},
    {"grad", kProperty, get_grad},
    {"backward", kMethod, run_backward},
    {"clear_grad", kMethod, clear_grad},
    {"dim", kMethod, rank},
    {"numel", kMethod, numel},
    {"numpy", kMethod, to_numpy},
    {"item", kMethod, to_scalar},
    {"tolist", kMethod, to_list},
    {"dump", kMethod, dump},
    {"storage_id", kMethod, storage_id},
    {"__len__", kMethod, length},
    {"__iter__", kMethod, iterate},
    {"__index__", kMethod, to_index},
    {"__repr__", kMethod, represent},
    {"__bool__", kMethod, [](const Tensor& x) -> py::object { return py::bool_(to_scalar(x)); }},
    {"__int__", kMethod,
     [](const Tensor& x) { return checked(PyNumber_Long(to_scalar(x).ptr())); }},
    {"__float__", kMethod, [](const Tensor& x) -> py::object { return py::float_(to_scalar(x)); }},
};

// NumPy casts the result itself if it asked for another dtype.
py::object to_array(py::handle self, py::handle /*dtype*/, py::handle copy) {
  if (copy.ptr() == Py_False) fail(ErrorKind::kValue, "a Tensor becomes an array only by copying");
  return to_numpy(unwrap_tensor(self));
}

}  // namespace

const Attribute* find_attribute(std::string_view name) {
  const auto* found = std::ranges::find(kAttributes, name, &Attribute::name);
  return found == std::end(kAttributes) ? nullptr : found;
}

py::cpp_function getter_of(const Attribute& attribute) {
  return {[get = attribute.get](py::handle self) { return get(unwrap_tensor(self)); },
          py::name(attribute.name)};
}

void bind_attributes() {
  const py::handle tensor = tensor_class();
  const py::handle property(reinterpret_cast<PyObject*>(&PyProperty_Type));
  for (const Attribute& attribute : kAttributes) {
    const py::object getter = getter_of(attribute);
    py::object setter = py::none();
    if (const auto set = attribute.set) {
      setter = py::cpp_function(
          [set](py::handle self, py::handle value) { set(unwrap_tensor(self), value); });
    }
    tensor.attr(attribute.name) = attribute.kind == kProperty
                                      ? property(getter, setter)
                                      : checked(PyInstanceMethod_New(getter.ptr()));
  }
  tensor.attr("__array__") = py::cpp_function(
      to_array, py::is_method(tensor), py::arg("dtype") = py::none(), py::arg("copy") = py::none());
}

}  // namespace tensorsift::engine
