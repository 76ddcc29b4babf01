// Operators, containers and strings. CPython evaluates them on the shadows; those on placeholders
// reach the engine's front end, which records them.
#include <array>

#include "engine/tracer/simulator.h"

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

// Guards compare constants by value, so whether two equal ones are one object is not known.
bool identical(py::handle a, py::handle b) {
  const Kind kind = kind_of(a);
  const bool singleton =
      a.is_none() || a.ptr() == Py_Ellipsis || PyBool_Check(a.ptr()) || unwrap_dtype(a);
  if ((kind == Kind::kTuple || (kind == Kind::kConstant && !singleton)) &&
      py::type::handle_of(a).is(py::type::handle_of(b))) {
    throw Unsupported("the identity of a constant");
  }
  return a.is(b);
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

void update_dict(Frame& frame, size_t depth, bool allow_duplicates) {
  const py::object source = frame.pop();
  if (kind_of(source) != Kind::kDict) throw Unsupported("** on what is not a dict");
  const py::object& target = frame.peek(depth);
  const size_t sum_of_sizes = py::len(target) + py::len(source);
  checked(PyDict_Update(target.ptr(), source.ptr()));
  if (!allow_duplicates && py::len(target) != sum_of_sizes) throw Unsupported("a repeated keyword");
}

void unpack(Frame& frame, size_t before, std::optional<size_t> after_star) {
  const py::list items = checked(PySequence_List(frame.pop().ptr()));
  const size_t named = before + after_star.value_or(0);
  if (items.size() < named || (!after_star && items.size() > named)) {
    throw Unsupported("unpacking the wrong number of values");
  }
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
      return push_bool(identical(frame.pop(), right) == (argument == 0));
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
      throw Unsupported(instruction.operand
                            ? "the instruction " + instruction.operand.cast<std::string>()
                            : "an intrinsic function");
  }
}

}  // namespace tensorsift::engine::tracer
