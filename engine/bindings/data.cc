#include "engine/bindings/data.h"

#include <algorithm>

#include "engine/api.h"
#include "engine/core/elements.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

constexpr size_t kMaxRank = 64;  // Also stops at a list that contains itself.

bool is_sequence(py::handle data) {
  return PyList_Check(data.ptr()) || PyTuple_Check(data.ptr()) || PyRange_Check(data.ptr());
}

Shape nested_shape(py::handle data) {
  Shape shape;
  auto level = py::reinterpret_borrow<py::object>(data);
  while (is_sequence(level)) {
    if (shape.size() == kMaxRank) fail(ErrorKind::kValue, "to_tensor: too many dims");
    shape.push_back(py::len(level));
    if (shape.back() == 0) break;
    level = level[py::int_(0)];
  }
  return shape;
}

using Scalars = std::vector<Argument>;

void collect_scalars(py::handle data, std::span<const int64_t> shape, Scalars& scalars) {
  if (is_sequence(data) == shape.empty() || (!shape.empty() && py::len(data) != shape[0])) {
    fail(ErrorKind::kValue, "to_tensor: the nested sequences are ragged");
  }
  if (!shape.empty()) {
    for (const py::handle item : data) collect_scalars(item, shape.subspan(1), scalars);
    return;
  }
  std::optional<Argument> scalar = unwrap_scalar(data);
  if (!scalar) fail(ErrorKind::kType, "to_tensor: cannot convert " + type_name(data));
  scalars.push_back(*std::move(scalar));
}

Tensor from_nested(py::handle data, std::optional<DType> wanted) {
  const Shape shape = nested_shape(data);
  Scalars scalars;
  collect_scalars(data, shape, scalars);
  Category highest = scalars.empty() ? Category::kFloat : Category::kBool;
  for (const Argument& scalar : scalars) highest = std::max(highest, scalar_category(scalar));
  const DType dtype = wanted.value_or(default_dtype(highest));
  return with_compute_type(dtype, [&]<typename T>(T) {
    std::vector<T> values;
    values.reserve(scalars.size());
    // Straight to the dtype, so that an integer among floats is not rounded to double on the way.
    for (const Argument& scalar : scalars) values.push_back(load_scalar<T>(scalar, dtype));
    return make_tensor({dtype, shape}, values);
  });
}

py::handle numpy_dtype(DType dtype) {
  return foreign_types().numpy_dtypes[static_cast<size_t>(dtype)];
}

// NumPy works out a dtype's name in Python, so the usual ones are known by identity.
DType dtype_of_array(py::handle array) {
  const py::object given = array.attr("dtype");
  const auto& known = foreign_types().numpy_dtypes;
  const auto* found =
      std::ranges::find(known, given.ptr(), [](py::handle dtype) { return dtype.ptr(); });
  if (found != known.end()) return static_cast<DType>(found - known.begin());
  const std::string name = py::str(given.attr("name"));
  const std::optional<DType> dtype = dtype_from_name(name);
  if (!dtype) fail(ErrorKind::kType, "to_tensor: cannot convert an array of " + name);
  return *dtype;
}

Tensor from_ndarray(py::handle array, std::optional<DType> dtype) {
  const DType source = dtype_of_array(array);
  Shape shape;
  for (const py::handle extent : array.attr("shape")) shape.push_back(extent.cast<int64_t>());
  // A byte-swapped dtype has the name of the native one, which `astype` converts to.
  const py::object native = numpy_dtype(source) ? array.attr("astype")(numpy_dtype(source))
                                                : py::reinterpret_borrow<py::object>(array);
  const py::bytes bytes = native.attr("tobytes")();
  const Tensor tensor =
      Tensor::from_bytes(source, shape, std::as_bytes(std::span(std::string_view(bytes))));
  return dtype ? copy_as(tensor, *dtype) : tensor;
}

py::tuple shape_tuple(const Tensor& tensor) {
  py::tuple shape(tensor.rank());
  for (size_t dim = 0; dim < tensor.rank(); ++dim) shape[dim] = tensor.shape()[dim];
  return shape;
}

// Even a real tensor may have writes pending in the program that is being recorded.
void require_data(const Tensor& tensor) {
  if (tensor.is_placeholder() || Recorder::active() != nullptr) fail_needs_data("a tensor's value");
}

}  // namespace

Tensor to_tensor(py::handle data, py::handle dtype) {
  const std::optional<DType> wanted = unwrap_dtype(dtype);
  if (!wanted && !dtype.is_none())
    fail(ErrorKind::kType, "to_tensor: dtype must be an engine dtype");
  if (is_tensor_object(data)) {
    const Argument arguments[] = {unwrap_tensor(data), wanted.value_or(DType{})};
    return (wanted ? call("cast", arguments) : call("clone", {arguments, 1}))[0];
  }
  return fresh(has_type(data, foreign_types().ndarray) ? from_ndarray(data, wanted)
                                                       : from_nested(data, wanted));
}

py::object to_numpy(const Tensor& tensor) {
  require_data(tensor);
  const Tensor source =
      tensor.dtype() == DType::kBFloat16 ? copy_as(tensor, DType::kFloat32) : tensor;
  py::object array = foreign_types().ndarray(shape_tuple(source), numpy_dtype(source.dtype()));
  Py_buffer target;
  checked(PyObject_GetBuffer(array.ptr(), &target, PyBUF_WRITABLE));
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&target, PyBuffer_Release);
  source.copy_bytes_to(target.buf);
  return array;
}

py::object dump(const Tensor& tensor) {
  require_data(tensor);
  const py::object bytes = checked(PyBytes_FromStringAndSize(nullptr, tensor.byte_count()));
  tensor.copy_bytes_to(PyBytes_AS_STRING(bytes.ptr()));
  return py::make_tuple(dtype_name(tensor.dtype()), shape_tuple(tensor), bytes);
}

py::object to_scalar(const Tensor& tensor) {
  require_data(tensor);
  if (tensor.numel() != 1) fail(ErrorKind::kRuntime, "only a tensor of one element is a scalar");
  return to_numpy(tensor).attr("item")();
}

}  // namespace tensorsift::engine
