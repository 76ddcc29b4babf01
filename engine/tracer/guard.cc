#include "engine/tracer/guard.h"

namespace tensorsift::engine::tracer {
namespace {

enum class Mark : char { kAbsent, kTooDeep, kValue, kFirstSeen, kSeenBefore };

}  // namespace

py::object Tracker::load(const Call& call) const {
  switch (source) {
      // clang-format off
    case Source::kFunction: return call.function;
    case Source::kPositional: return call.args;
    case Source::kKeywords: return call.kwargs;
    case Source::kName: return borrow(PyDict_GetItem(owner.ptr(), key.ptr()));
    case Source::kCell: return borrow(PyCell_GET(owner.ptr()));
    case Source::kAttribute: return owner.attr(key);
      // clang-format on
  }
  return {};
}

void Tracker::store(py::handle value) const {
  checked(source == Source::kCell ? PyCell_Set(owner.ptr(), value.ptr())
                                  : PyDict_SetItem(owner.ptr(), key.ptr(), value.ptr()));
}

bool Tracker::same_place(const Tracker& other) const {
  return source == other.source && owner.is(other.owner) && (!key || key.equal(other.key));
}

template <typename T>
void Inputs::append(const T& value) {
  signature_.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

void Inputs::append_text(std::string_view text) {
  append(text.size());
  signature_ += text;
}

void Inputs::append_address(py::handle object) {
  append(reinterpret_cast<uintptr_t>(object.ptr()));
  pinned_.push_back(borrow(object));
}

bool Inputs::number(py::handle value) {
  const auto [entry, added] = indices_.try_emplace(value.ptr(), objects_.size());
  append(added ? Mark::kFirstSeen : Mark::kSeenBefore);
  append(entry->second);
  if (added) objects_.push_back(borrow(value));
  return added;
}

void Inputs::add_constant(py::handle value) {
  PyObject* raw = value.ptr();
  if (PyFloat_Check(raw)) {
    append(PyFloat_AS_DOUBLE(raw));
  } else if (PyComplex_Check(raw)) {
    append(PyComplex_AsCComplex(raw));
  } else if (is_numpy_scalar(value)) {
    append_text(py::bytes(checked(PyBytes_FromObject(raw))));
  } else {
    // In hexadecimal, since `repr` refuses very long integers.
    append_text(py::str(checked(PyLong_Check(raw) ? PyNumber_ToBase(raw, 16) : PyObject_ASCII(raw)))
                    .cast<std::string_view>());
  }
  // Containers compare their items by identity first, which shows only for NaN.
  if (checked(PyObject_RichCompare(raw, raw, Py_NE)).equal(py::bool_(true))) number(value);
}

void Inputs::add_tensor(const Tensor& tensor) {
  append(tensor.dtype());
  append(tensor.state()->stop_gradient);
  append(tensor.is_placeholder() || tensor.overlaps_itself());
  append(tensor.rank());
  for (const int64_t extent : tensor.shape()) append(extent);
}

void Inputs::add(py::handle value, int depth) {
  if (!value || depth > kMaxNesting) return append(value ? Mark::kTooDeep : Mark::kAbsent);
  append(Mark::kValue);
  append_address(py::type::handle_of(value));
  const Kind kind = kind_of(value);
  if (kind == Kind::kConstant) return add_constant(value);
  if (kind == Kind::kOpaque || !number(value)) return;
  if (kind == Kind::kTensor) return add_tensor(unwrap_tensor(value));
  if (kind == Kind::kNamespace) return add(value.attr("__dict__"), depth + 1);
  if (kind == Kind::kFixed) {
    append_address(value);
    if (PyFunction_Check(value.ptr())) append_address(PyFunction_GET_CODE(value.ptr()));
    return;
  }
  append(py::len(value));
  if (kind != Kind::kDict) {
    for (const py::handle item : value) add(item, depth + 1);
    return;
  }
  for (const auto& [key, item] : py::reinterpret_borrow<py::dict>(value)) {
    add(key, depth + 1);
    add(item, depth + 1);
  }
}

std::optional<Inputs> Guard::check(const Call& call) const {
  Inputs inputs;
  for (const Tracker& tracker : trackers) {
    inputs.add(tracker.load(call));
    if (!signature.starts_with(inputs.signature())) return std::nullopt;
  }
  if (inputs.signature() != signature) return std::nullopt;
  return inputs;
}

}  // namespace tensorsift::engine::tracer
