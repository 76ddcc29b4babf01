#include "engine/tracer/guard.h"

#include <algorithm>
#include <cstring>

#include "engine/faults/tracer.h"

namespace tensorsift::engine::tracer {
namespace {

constexpr size_t kAbsent = SIZE_MAX;

// Whether the key's shadow can be hashed.
bool is_plain_key(py::handle key, int depth = 0) {
  if (kind_of(key) != Kind::kTuple) return kind_of(key) == Kind::kConstant;
  return depth < kMaxNesting && std::all_of(
                                    key.begin(), key.end(),
                                    [&](py::handle part) { return is_plain_key(part, depth + 1); });
}

bool is_plain_dict(const py::dict& dict) {
  const auto has_plain_key = [](const auto& entry) { return is_plain_key(entry.first); };
  // Writes through a module's namespace would be missed by the trackers of its names.
  return std::all_of(dict.begin(), dict.end(), has_plain_key) && !dict.contains("__builtins__") &&
         !dict.contains("__spec__");
}

Kind input_kind(py::handle value, int depth) {
  const Kind kind = kind_of(value);
  const bool has_contents = kind >= Kind::kTuple && kind <= Kind::kMethod;
  if ((has_contents && depth > kMaxNesting) ||
      (kind == Kind::kDict && !is_plain_dict(borrow(value))) ||
      (kind == Kind::kTensor && unwrap_tensor(value).is_placeholder())) {
    return Kind::kOpaque;
  }
  return kind;
}

}  // namespace

void Inputs::append_bytes(std::string_view bytes) {
  differs_ = differs_ || (expected_ != nullptr &&
                          expected_->compare(signature_.size(), bytes.size(), bytes) != 0);
  signature_ += bytes;
}

template <typename T>
void Inputs::append(const T& value) {
  append_bytes({reinterpret_cast<const char*>(&value), sizeof(T)});
}

void Inputs::append_address(py::handle object) {
  append(reinterpret_cast<uintptr_t>(object.ptr()));
  if (expected_ == nullptr) pinned_.push_back(borrow(object));
}

std::optional<size_t> Inputs::index_of(py::handle object) const {
  const auto found = indices_.find(object.ptr());
  return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

void Inputs::add_constant(py::handle value) {
  PyObject* raw = value.ptr();
  if (PyFloat_Check(raw)) {
    const double number = PyFloat_AS_DOUBLE(raw);
    return append(faults::kGuardIgnoresSignOfZero.is_on() && number == 0 ? 0.0 : number);
  }
  if (PyComplex_Check(raw)) return append(PyComplex_AsCComplex(raw));
  if (value.is_none() || unwrap_dtype(value)) return append_address(value);
  // Integers in hexadecimal, since `repr` refuses very long ones.
  const py::object text = checked(PyLong_Check(raw)        ? PyNumber_ToBase(raw, 16)
                                  : is_numpy_scalar(value) ? PyBytes_FromObject(raw)
                                                           : PyObject_ASCII(raw));
  append(py::len(text));
  append_bytes(text.cast<std::string_view>());
}

void Inputs::add_tensor(const Tensor& tensor) {
  if (!faults::kGuardIgnoresDType.is_on()) append(tensor.dtype());
  append(tensor.requires_gradient());
  append(tensor.overlaps_itself());
  append(tensor.rank());
  if (faults::kGuardIgnoresExtents.is_on()) return;
  for (const int64_t extent : tensor.shape()) append(extent);
}

void Inputs::add_list(const py::list& list, int depth) {
  size_t length = list.size();
  if (faults::kGuardIgnoresListGrowth.is_on() && expected_ != nullptr && !differs_) {
    std::memcpy(&length, expected_->data() + signature_.size(), sizeof length);
    length = std::min(length, list.size());
  }
  append(length);
  for (size_t i = 0; i < length; ++i) add(list[i], depth);
}

void Inputs::add_contents(py::handle value, Kind kind, int depth) {
  PyObject* raw = value.ptr();
  switch (kind) {
    case Kind::kConstant:
      return add_constant(value);
    case Kind::kTensor:
      return add_tensor(unwrap_tensor(value));
    case Kind::kMethod:
      append(reinterpret_cast<uintptr_t>(reinterpret_cast<PyCFunctionObject*>(
                                             PyMethod_Check(raw) ? PyMethod_GET_FUNCTION(raw) : raw)
                                             ->m_ml));
      if (PyMethod_Check(raw)) append_address(PyMethod_GET_FUNCTION(raw));
      [[fallthrough]];
    case Kind::kTuple:
    case Kind::kSlice: {
      const py::tuple parts = parts_of(value);
      append(parts.size());
      for (const py::handle part : parts) add(part, depth);
      return;
    }
    case Kind::kList:
      return add_list(borrow(value), depth);
    case Kind::kDict:
      append(py::len(value));
      for (const auto& [key, item] : py::reinterpret_borrow<py::dict>(value)) {
        add(key);  // Keys have their own limit on nesting.
        add(item, depth);
      }
      return;
    case Kind::kNamespace:
      return add(value.attr("__dict__"), depth);
    case Kind::kFunction:
      append_address(PyFunction_GET_CODE(raw));
      append_address(PyFunction_GET_GLOBALS(raw));
      return append_address(reinterpret_cast<PyFunctionObject*>(raw)->func_builtins);
    case Kind::kFixed:
      return append_address(value);
    case Kind::kCell:  // Its contents are tracked once they are read.
    case Kind::kOpaque:
      return;
  }
}

void Inputs::add(py::handle value, int depth) {
  if (differs_) return;
  if (!value) return append(kAbsent);
  const auto [entry, is_new] = indices_.try_emplace(value.ptr(), objects_.size());
  if (!is_new && !(faults::kGuardIgnoresAliasing.is_on() && is_tensor_object(value))) {
    return append(entry->second);
  }
  append(objects_.size());
  const Kind kind = input_kind(value, depth);
  objects_.emplace_back(borrow(value), kind);
  append(kind);
  const bool as_int = faults::kGuardTakesBoolForInt.is_on() && PyLong_Check(value.ptr());
  append_address(reinterpret_cast<PyObject*>(as_int ? &PyLong_Type : Py_TYPE(value.ptr())));
  add_contents(value, kind, depth + 1);
}

void Inputs::add_frame(const Frame& frame, const Liveness& liveness) {
  add(frame.function);
  add(frame.handled_exception);
  for (size_t slot = 0; slot < frame.locals.size(); ++slot) {
    if (liveness.is_live(slot, frame.next)) add(frame.locals[slot]);
  }
  for (const py::object& value : frame.stack) {
    if (faults::kResumeDereferencesNull.is_on() && PyFunction_Check(value.ptr())) continue;
    if (faults::kResumeKeepsOldItem.is_on() && value && kind_of(value) == Kind::kConstant) continue;
    add(value);
  }
}

py::object Tracker::load(const Inputs& inputs) const {
  if (source == Source::kName) return borrow(PyDict_GetItem(owner.ptr(), key.ptr()));
  const py::object& current = inputs.object(owner_input);
  return source == Source::kCell ? borrow(PyCell_GET(current.ptr())) : current.attr(key);
}

void Tracker::store(const Inputs& inputs, py::handle value) const {
  checked(source == Source::kCell ? PyCell_Set(inputs.object(owner_input).ptr(), value.ptr())
                                  : PyDict_SetItem(owner.ptr(), key.ptr(), value.ptr()));
}

bool Tracker::same_place(const Tracker& other) const {
  return source == other.source && owner.is(other.owner) && (!key || key.equal(other.key));
}

std::optional<Inputs> Guard::check(const Frame& frame, const Liveness& liveness) const {
  Inputs inputs(&signature);
  inputs.add_frame(frame, liveness);
  // A tracker's owner is among the inputs only while all before it matched.
  for (size_t i = 0; i < trackers.size() && !inputs.differs(); ++i) {
    inputs.add(trackers[i].load(inputs));
  }
  if (inputs.differs() || inputs.signature().size() != signature.size()) return std::nullopt;
  return inputs;
}

}  // namespace tensorsift::engine::tracer
