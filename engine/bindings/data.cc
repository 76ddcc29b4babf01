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

void collect_scalars(py::handle data, std::span<const int64_t> shape, Tensors& scalars) {
  if (is_sequence(data) == shape.empty() || (!shape.empty() && py::len(data) != shape[0])) {
    fail(ErrorKind::kValue, "to_tensor: the nested sequences are ragged");
  }
  if (!shape.empty()) {
    for (const py::handle item : data) collect_scalars(item, shape.subspan(1), scalars);
    return;
  }
  const std::optional<Argument> scalar = unwrap_scalar(data);
  if (!scalar) fail(ErrorKind::kType, "to_tensor: cannot convert " + type_name(data));
  scalars.push_back(as_tensor(*scalar));
}

Tensor from_nested(py::handle data, std::optional<DType> dtype) {
  const Shape shape = nested_shape(data);
  Tensors scalars;
  collect_scalars(data, shape, scalars);
  Category highest = scalars.empty() ? Category::kFloat : Category::kBool;
  for (const Tensor& scalar : scalars) highest = std::max(highest, category(scalar.dtype()));
  Tensor tensor = Tensor::zeros(dtype.value_or(default_dtype(highest)), shape);
  // One by one, so that an integer among floats is not rounded to double on the way.
  for (int64_t i = 0; i < std::ssize(scalars); ++i) assign(tensor.view({.offset = i}), scalars[i]);
  return tensor;
}

Tensor from_ndarray(py::handle array, std::optional<DType> dtype) {
  const py::object numpy_dtype = array.attr("dtype");
  // The name of a byte-swapped dtype is that of the native one, which `astype` then converts to.
  const py::str name = numpy_dtype.attr("name");
  const std::optional<DType> source = dtype_from_name(std::string(name));
  if (!source) fail(ErrorKind::kType, "to_tensor: cannot convert an array of " + std::string(name));
  Shape shape;
  for (const py::handle extent : array.attr("shape")) shape.push_back(extent.cast<int64_t>());
  const py::bytes bytes = array.attr("astype")(name).attr("tobytes")();
  const Tensor tensor =
      Tensor::from_bytes(*source, shape, std::as_bytes(std::span(std::string_view(bytes))));
  return dtype ? copy_as(tensor, *dtype) : tensor;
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

Tensor fresh(const Tensor& constant) {
  Recorder* recorder = Recorder::active();
  if (recorder == nullptr) return constant;
  recorder->note_literal(constant);
  const Argument arguments[] = {constant};
  return call("clone", arguments)[0];
}

py::object to_numpy(const Tensor& tensor) {
  require_data(tensor);
  const Tensor source =
      tensor.dtype() == DType::kBFloat16 ? copy_as(tensor, DType::kFloat32) : tensor;
  const std::vector<std::byte> bytes = source.to_bytes();
  py::list shape;
  for (const int64_t extent : source.shape()) shape.append(extent);
  py::object array = foreign_types().ndarray(shape, dtype_name(source.dtype()));
  const py::buffer_info target = py::reinterpret_borrow<py::buffer>(array).request(true);
  std::ranges::copy(bytes, static_cast<std::byte*>(target.ptr));
  return array;
}

py::object to_scalar(const Tensor& tensor) {
  require_data(tensor);
  if (tensor.numel() != 1) fail(ErrorKind::kRuntime, "only a tensor of one element is a scalar");
  return to_numpy(tensor).attr("item")();
}

}  // namespace tensorsift::engine
