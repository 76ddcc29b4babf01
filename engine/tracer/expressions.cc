// Operators, containers and strings. CPython evaluates them, on real values and shadows alike;
// those on placeholders reach the engine's front end, which records them.
#include <array>
#include <stdexcept>

#include "engine/tracer/interpreter.h"

namespace tensorsift::engine::tracer {
namespace {

using enum Opcode;

PyObject* power(PyObject* a, PyObject* b) { return PyNumber_Power(a, b, Py_None); }
PyObject* power_in_place(PyObject* a, PyObject* b) { return PyNumber_InPlacePower(a, b, Py_None); }

// In the order of CPython's NB_* constants.
constexpr std::array<binaryfunc, 26> kBinaryOperators = {PyNumber_Add,
                                                         PyNumber_And,
                                                         PyNumber_FloorDivide,
                                                         PyNumber_Lshift,
                                                         PyNumber_MatrixMultiply,
                                                         PyNumber_Multiply,
                                                         PyNumber_Remainder,
                                                         PyNumber_Or,
                                                         power,
                                                         PyNumber_Rshift,
                                                         PyNumber_Subtract,
                                                         PyNumber_TrueDivide,
                                                         PyNumber_Xor,
                                                         PyNumber_InPlaceAdd,
                                                         PyNumber_InPlaceAnd,
                                                         PyNumber_InPlaceFloorDivide,
                                                         PyNumber_InPlaceLshift,
                                                         PyNumber_InPlaceMatrixMultiply,
                                                         PyNumber_InPlaceMultiply,
                                                         PyNumber_InPlaceRemainder,
                                                         PyNumber_InPlaceOr,
                                                         power_in_place,
                                                         PyNumber_InPlaceRshift,
                                                         PyNumber_InPlaceSubtract,
                                                         PyNumber_InPlaceTrueDivide,
                                                         PyNumber_InPlaceXor};

constexpr std::array<unaryfunc, 3> kConversions = {PyObject_Str, PyObject_Repr, PyObject_ASCII};

template <typename Function>
void unary(Frame& frame, Function function) {
  frame.push(checked(function(frame.pop().ptr())));
}

template <typename Function>
void binary(Frame& frame, Function function) {
  const py::object right = frame.pop();
  frame.push(checked(function(frame.pop().ptr(), right.ptr())));
}

py::dict zip_into_dict(const py::tuple& keys, const py::tuple& values) {
  py::dict dict;
  for (size_t i = 0; i < keys.size(); ++i) dict[keys[i]] = values[i];
  return dict;
}

py::dict pair_into_dict(const py::tuple& keys_and_values) {
  py::dict dict;
  for (size_t i = 0; i < keys_and_values.size(); i += 2) {
    dict[keys_and_values[i]] = keys_and_values[i + 1];
  }
  return dict;
}

// As CPython's messages name it. Its keywords are at `depth`, above its arguments and two slots.
std::string callee_text(Frame& frame, size_t depth) {
  const py::object& callee = frame.peek(frame.peek(depth + 2) ? depth + 2 : depth + 3);
  if (!py::hasattr(callee, "__qualname__")) return py::str(callee);
  const py::object module = py::getattr(callee, "__module__", py::none());
  const bool is_builtin = module.is_none() || module.equal(py::str("builtins"));
  return (is_builtin ? "" : std::string(py::str(module)) + ".") +
         std::string(py::str(callee.attr("__qualname__"))) + "()";
}

void update_dict(Frame& frame, size_t depth, bool allow_duplicates) {
  const py::object source = frame.pop();
  if (!py::hasattr(source, "keys")) {
    const std::string type = Py_TYPE(source.ptr())->tp_name;
    raise_error(PyExc_TypeError, allow_duplicates
                                     ? "'" + type + "' object is not a mapping"
                                     : callee_text(frame, depth) +
                                           " argument after ** must be a mapping, not " + type);
  }
  const py::dict entries = checked(PyDict_New());
  checked(PyDict_Update(entries.ptr(), source.ptr()));
  const py::object& target = frame.peek(depth);
  for (const auto& [key, value] : entries) {
    if (allow_duplicates || !target.contains(key)) continue;
    raise_error(PyExc_TypeError, callee_text(frame, depth) +
                                     " got multiple values for keyword argument '" +
                                     std::string(py::str(key)) + "'");
  }
  checked(PyDict_Update(target.ptr(), entries.ptr()));
}

void unpack(Frame& frame, size_t before, std::optional<size_t> after_star) {
  const size_t named = before + after_star.value_or(0);
  const py::object packed = frame.pop();
  if (PyTypeObject* type = Py_TYPE(packed.ptr());
      type->tp_iter == nullptr && PySequence_Check(packed.ptr()) == 0)
    raise_error(PyExc_TypeError,
                std::string("cannot unpack non-iterable ") + type->tp_name + " object");
  const py::object iterator = checked(PyObject_GetIter(packed.ptr()));
  py::list items;
  // One item too many is enough to tell, and the iterator may be endless.
  while (after_star || items.size() <= named) {
    const py::object item = next_item(iterator);
    if (!item) break;
    items.append(item);
  }
  const std::string expected = std::string(" values to unpack (expected ") +
                               (after_star ? "at least " : "") + std::to_string(named);
  if (items.size() < named)
    raise_error(PyExc_ValueError,
                "not enough" + expected + ", got " + std::to_string(items.size()) + ")");
  if (!after_star && items.size() > named)
    raise_error(PyExc_ValueError, "too many" + expected + ")");
  const size_t rest_end = items.size() - after_star.value_or(0);
  for (size_t i = items.size(); i > rest_end; --i) frame.push(items[i - 1]);
  if (after_star) frame.push(checked(PyList_GetSlice(items.ptr(), before, rest_end)));
  for (size_t i = before; i > 0; --i) frame.push(items[i - 1]);
}

}  // namespace

void apply_to_stack(Frame& frame, const Instruction& instruction) {
  const size_t argument = instruction.argument;
  const auto push_bool = [&](bool value) { frame.push(py::bool_(value)); };
  switch (instruction.opcode) {
    case kNegate:
      return unary(frame, PyNumber_Negative);
    case kPositive:
      return unary(frame, PyNumber_Positive);
    case kInvert:
      return unary(frame, PyNumber_Invert);
    case kNot:
      return push_bool(checked(PyObject_Not(frame.pop().ptr())) != 0);
    case kToBool:
      return push_bool(checked(PyObject_IsTrue(frame.pop().ptr())) != 0);
    case kGetIterator:
      return unary(frame, PyObject_GetIter);
    case kBinary:
      return binary(frame, kBinaryOperators.at(argument));
    case kCompare:
      return binary(frame,
                    [&](PyObject* a, PyObject* b) { return PyObject_RichCompare(a, b, argument); });
    case kIs: {
      const py::object right = frame.pop();
      return push_bool(frame.pop().is(right) == (argument == 0));
    }
    case kContains: {
      const py::object container = frame.pop();
      return push_bool(checked(PySequence_Contains(container.ptr(), frame.pop().ptr())) !=
                       argument);
    }

    case kLoadItem:
      return binary(frame, PyObject_GetItem);
    case kStoreItem: {
      const py::tuple operands = frame.pop_tuple(3);
      checked(PyObject_SetItem(operands[1].ptr(), operands[2].ptr(), operands[0].ptr()));
      return;
    }
    case kDeleteItem: {
      const py::object key = frame.pop();
      checked(PyObject_DelItem(frame.pop().ptr(), key.ptr()));
      return;
    }

    case kBuildTuple:
      return frame.push(frame.pop_tuple(argument));
    case kBuildList:
      return frame.push(py::list(frame.pop_tuple(argument)));
    case kBuildDict:
      return frame.push(pair_into_dict(frame.pop_tuple(2 * argument)));
    case kBuildDictFromKeys: {
      const py::tuple keys = frame.pop();
      return frame.push(zip_into_dict(keys, frame.pop_tuple(argument)));
    }
    case kBuildSlice:
      return frame.push(checked(PyObject_CallObject(reinterpret_cast<PyObject*>(&PySlice_Type),
                                                    frame.pop_tuple(argument).ptr())));
    case kListAppend:
    case kListExtend: {
      const py::object value = frame.pop();
      frame.peek(argument).attr(instruction.opcode == kListAppend ? "append" : "extend")(value);
      return;
    }
    case kListToTuple:
      return unary(frame, PyList_AsTuple);
    case kDictAdd: {
      const py::tuple entry = frame.pop_tuple(2);
      frame.peek(argument)[entry[0]] = entry[1];
      return;
    }
    case kDictUpdate:
    case kDictMerge:
      return update_dict(frame, argument, instruction.opcode == kDictUpdate);
    case kUnpack:
      return unpack(frame, argument, std::nullopt);
    case kUnpackStarred:
      return unpack(frame, argument & 0xff, argument >> 8);

    case kConvert:
      return unary(frame, kConversions.at(argument - 1));
    case kFormat:
      if (argument == 0) frame.push(py::str());
      return binary(frame, PyObject_Format);
    case kBuildString:
      return frame.push(checked(PyUnicode_Join(py::str().ptr(), frame.pop_tuple(argument).ptr())));

    default:
      throw std::logic_error("the instruction needs more than the stack");
  }
}

}  // namespace tensorsift::engine::tracer
