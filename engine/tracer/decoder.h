// Turns the bytecode of CPython 3.11 to 3.14 into instructions that mean the same on each.
#pragma once

#include <string>
#include <vector>

#include "engine/bindings/objects.h"

namespace tensorsift::engine::tracer {

enum class Opcode {
  // The stack.
  kPop,
  kPushNull,
  kCopy,
  kSwap,
  kLoadConstant,
  // Names.
  kLoadLocal,
  kTakeLocal,
  kStoreLocal,
  kDeleteLocal,
  kMakeCell,
  kLoadCell,
  kStoreCell,
  kLoadGlobal,
  kStoreGlobal,
  kLoadAttribute,
  kStoreAttribute,
  kDeleteAttribute,
  // Operators.
  kNegate,
  kPositive,
  kInvert,
  kNot,
  kToBool,
  kBinary,
  kCompare,
  kIs,
  kContains,
  kLoadItem,
  kStoreItem,
  kDeleteItem,
  // Containers and strings.
  kBuildTuple,
  kBuildList,
  kBuildDict,
  kBuildDictFromKeys,
  kBuildSlice,
  kListAppend,
  kListExtend,
  kListToTuple,
  kDictAdd,
  kDictUpdate,
  kDictMerge,
  kUnpack,
  kUnpackStarred,
  kConvert,
  kFormat,
  kBuildString,
  // Control.
  kJump,
  kJumpIfTrue,
  kJumpIfFalse,
  kJumpIfNone,
  kJumpIfNotNone,
  kJumpIfTrueOrPop,
  kJumpIfFalseOrPop,
  kGetIterator,
  kNext,
  kReturn,
  // Calls. Two slots lie beneath the arguments: a callable and a null, in either order, or a
  // callable and its first argument.
  kCall,
  kCallWithKeywords,
  kCallUnpacked,
  kMakeFunction,
  kSetFunctionAttribute,
  // Exceptions.
  kRaise,
  kReraise,
  kEnterHandler,
  kLeaveHandler,
  kMatchException,
};

struct Handler {
  size_t target;
  size_t stack_depth;
  bool pushes_position;
};

struct Instruction {
  Opcode opcode;
  size_t argument = 0;  // For a jump, the index of its target.
  py::handle operand;   // A constant or a name, kept alive by the code object.
  std::optional<Handler> handler;
  size_t code_unit = 0;  // Where it came from.
};

bool is_jump(Opcode opcode);

struct Code {
  py::object object;
  std::vector<Instruction> instructions;
  std::string fallback_reason;  // Empty if every instruction can be interpreted.

  const PyCodeObject* raw() const { return reinterpret_cast<PyCodeObject*>(object.ptr()); }
  // Locals are variables, then cells, then free variables.
  size_t local_count() const { return raw()->co_nlocalsplus; }
  py::handle local_name(size_t slot) const {
    return PyTuple_GET_ITEM(raw()->co_localsplusnames, slot);
  }
};

// Reads the running interpreter's opcode numbers; needed once, before `decode`.
void load_opcodes();

Code decode(py::handle code_object);

}  // namespace tensorsift::engine::tracer
