#include "engine/tracer/decoder.h"

#include <opcode.h>

#include <algorithm>
#include <array>
#include <string>
#include <unordered_map>

static_assert(PY_MAJOR_VERSION == 3 && PY_MINOR_VERSION >= 11 && PY_MINOR_VERSION <= 14,
              "the decoder knows the bytecode of CPython 3.11 to 3.14");

namespace tensorsift::engine::tracer {
namespace {

using enum Opcode;

constexpr int kMinor = PY_MINOR_VERSION;
constexpr uint8_t kCacheEntry = 0;

// Receives the neutral instructions for one CPython instruction.
struct Emitter {
  void emit(Opcode opcode, size_t value = 0, py::handle operand = {}) const {
    out.push_back({opcode, value, operand, std::nullopt, unit});
  }
  void emit_named(Opcode opcode, size_t name) const {
    emit(opcode, 0, PyTuple_GET_ITEM(code->co_names, name));
  }
  void emit_constant() const {
    emit(kLoadConstant, 0, PyTuple_GET_ITEM(code->co_consts, argument));
  }

  std::vector<Instruction>& out;
  const PyCodeObject* code;
  size_t argument;
  size_t unit;
  size_t next;  // The code unit after this instruction and its caches; jumps count from it.
};

using Rule = void (*)(const Emitter&);

void skip(const Emitter&) {}
template <Opcode kOpcode>
void plain(const Emitter& e) {
  e.emit(kOpcode, e.argument);
}
template <Opcode kOpcode>
void named(const Emitter& e) {
  e.emit_named(kOpcode, e.argument);
}
template <Opcode kOpcode>
void forward(const Emitter& e) {
  e.emit(kOpcode, e.next + e.argument);
}
template <Opcode kOpcode>
void backward(const Emitter& e) {
  e.emit(kOpcode, e.next - e.argument);
}
template <Opcode kFirst, Opcode kSecond>
void two_locals(const Emitter& e) {
  e.emit(kFirst, e.argument >> 4);
  e.emit(kSecond, e.argument & 15);
}
template <Opcode kOpcode>
void sliced(const Emitter& e) {
  e.emit(kBuildSlice, 2);
  e.emit(kOpcode);
}

void load_constant(const Emitter& e) { e.emit_constant(); }

void return_constant(const Emitter& e) {
  e.emit_constant();
  e.emit(kReturn);
}

void load_global(const Emitter& e) {
  const bool for_call = (e.argument & 1) != 0;
  if (for_call && kMinor < 13) e.emit(kPushNull);
  e.emit_named(kLoadGlobal, e.argument >> 1);
  if (for_call && kMinor >= 13) e.emit(kPushNull);
}

void load_attribute(const Emitter& e) {
  e.emit_named(kLoadAttribute, kMinor >= 12 ? e.argument >> 1 : e.argument);
  if (kMinor >= 12 && (e.argument & 1) != 0) e.emit(kPushNull);
}

void load_method(const Emitter& e) {
  e.emit_named(kLoadAttribute, e.argument);
  e.emit(kPushNull);
}

void compare(const Emitter& e) {
  constexpr std::array kShiftByVersion = {0, 4, 5, 5};
  e.emit(kCompare, e.argument >> kShiftByVersion[kMinor - 11]);
  if (kMinor >= 13 && (e.argument & 16) != 0) e.emit(kToBool);
}

// An exhausted loop skips END_FOR (from 3.12) and the pop after it (from 3.13).
void for_iter(const Emitter& e) { e.emit(kNext, e.next + e.argument + std::min(kMinor - 11, 2)); }

// CPython keeps each of these alive.
void load_small_int(const Emitter& e) { e.emit(kLoadConstant, 0, py::int_(e.argument)); }

void load_common_constant(const Emitter& e) {
  const py::list constants = py::module_::import("opcode").attr("_common_constants");
  e.emit(kLoadConstant, 0, py::object(constants[e.argument]));
}

// From 3.14 a subscript is one of them.
void binary_operator(const Emitter& e) {
  constexpr size_t kSubscript = 26;
  e.argument == kSubscript ? e.emit(kLoadItem) : e.emit(kBinary, e.argument);
}

// From 3.14 the keywords always have a slot, which may hold a null.
void call_unpacked(const Emitter& e) { e.emit(kCallUnpacked, kMinor >= 14 ? 1 : e.argument); }

// Before 3.13 the keyword names come in an instruction of their own, ahead of the call.
void keyword_names(const Emitter& e) {
  e.emit_constant();
  e.emit(kCallWithKeywords, SIZE_MAX);
}

void call(const Emitter& e) {
  if (e.out.back().opcode == kCallWithKeywords && e.out.back().argument == SIZE_MAX) {
    e.out.back().argument = e.argument;
  } else {
    e.emit(kCall, e.argument);
  }
}

void make_function(const Emitter& e) {
  e.emit(kMakeFunction);
  for (size_t flag = 8; kMinor < 13 && flag != 0; flag >>= 1) {
    if ((e.argument & flag) != 0) e.emit(kSetFunctionAttribute, flag);
  }
}

// The other intrinsics belong to modules, generators and type parameters.
constexpr size_t kUnaryPositive = 5, kTupleOfList = 6;
void intrinsic(const Emitter& e) {
  e.emit(e.argument == kUnaryPositive ? kPositive : kListToTuple);
}

void format_value(const Emitter& e) {
  const size_t conversion = e.argument & 3;
  const bool has_spec = (e.argument & 4) != 0;
  if (conversion != 0 && has_spec) e.emit(kSwap, 2);
  if (conversion != 0) e.emit(kConvert, conversion);
  if (conversion != 0 && has_spec) e.emit(kSwap, 2);
  e.emit(kFormat, has_spec ? 1 : 0);
}

// By name, since numbers change with every version.
constexpr std::pair<std::string_view, Rule> kRules[] = {
    {"NOP", skip},
    {"RESUME", skip},
    {"PRECALL", skip},
    {"EXTENDED_ARG", skip},
    {"COPY_FREE_VARS", skip},
    {"END_FOR", skip},
    {"NOT_TAKEN", skip},
    {"POP_TOP", plain<kPop>},
    {"POP_ITER", plain<kPop>},
    {"PUSH_NULL", plain<kPushNull>},
    {"COPY", plain<kCopy>},
    {"SWAP", plain<kSwap>},
    {"LOAD_CONST", load_constant},
    {"LOAD_SMALL_INT", load_small_int},
    {"LOAD_COMMON_CONSTANT", load_common_constant},
    {"LOAD_FAST", plain<kLoadLocal>},
    {"LOAD_FAST_BORROW", plain<kLoadLocal>},
    {"LOAD_FAST_BORROW_LOAD_FAST_BORROW", two_locals<kLoadLocal, kLoadLocal>},
    {"LOAD_FAST_CHECK", plain<kLoadLocal>},
    {"LOAD_CLOSURE", plain<kLoadLocal>},
    {"LOAD_FAST_AND_CLEAR", plain<kTakeLocal>},
    {"STORE_FAST", plain<kStoreLocal>},
    {"DELETE_FAST", plain<kDeleteLocal>},
    {"LOAD_FAST_LOAD_FAST", two_locals<kLoadLocal, kLoadLocal>},
    {"STORE_FAST_LOAD_FAST", two_locals<kStoreLocal, kLoadLocal>},
    {"STORE_FAST_STORE_FAST", two_locals<kStoreLocal, kStoreLocal>},
    {"MAKE_CELL", plain<kMakeCell>},
    {"LOAD_DEREF", plain<kLoadCell>},
    {"STORE_DEREF", plain<kStoreCell>},
    {"LOAD_GLOBAL", load_global},
    {"STORE_GLOBAL", named<kStoreGlobal>},
    {"LOAD_ATTR", load_attribute},
    {"LOAD_METHOD", load_method},
    {"STORE_ATTR", named<kStoreAttribute>},
    {"DELETE_ATTR", named<kDeleteAttribute>},
    {"UNARY_NEGATIVE", plain<kNegate>},
    {"UNARY_POSITIVE", plain<kPositive>},
    {"UNARY_INVERT", plain<kInvert>},
    {"UNARY_NOT", plain<kNot>},
    {"TO_BOOL", plain<kToBool>},
    {"CALL_INTRINSIC_1", intrinsic},
    {"BINARY_OP", binary_operator},
    {"COMPARE_OP", compare},
    {"IS_OP", plain<kIs>},
    {"CONTAINS_OP", plain<kContains>},
    {"BINARY_SUBSCR", plain<kLoadItem>},
    {"STORE_SUBSCR", plain<kStoreItem>},
    {"DELETE_SUBSCR", plain<kDeleteItem>},
    {"BINARY_SLICE", sliced<kLoadItem>},
    {"STORE_SLICE", sliced<kStoreItem>},
    {"BUILD_TUPLE", plain<kBuildTuple>},
    {"BUILD_LIST", plain<kBuildList>},
    {"BUILD_MAP", plain<kBuildDict>},
    {"BUILD_CONST_KEY_MAP", plain<kBuildDictFromKeys>},
    {"BUILD_SLICE", plain<kBuildSlice>},
    {"BUILD_STRING", plain<kBuildString>},
    {"LIST_APPEND", plain<kListAppend>},
    {"LIST_EXTEND", plain<kListExtend>},
    {"LIST_TO_TUPLE", plain<kListToTuple>},
    {"MAP_ADD", plain<kDictAdd>},
    {"DICT_UPDATE", plain<kDictUpdate>},
    {"DICT_MERGE", plain<kDictMerge>},
    {"UNPACK_SEQUENCE", plain<kUnpack>},
    {"UNPACK_EX", plain<kUnpackStarred>},
    {"FORMAT_VALUE", format_value},
    {"CONVERT_VALUE", plain<kConvert>},
    {"FORMAT_SIMPLE", [](const Emitter& e) { e.emit(kFormat, 0); }},
    {"FORMAT_WITH_SPEC", [](const Emitter& e) { e.emit(kFormat, 1); }},
    {"JUMP_FORWARD", forward<kJump>},
    {"JUMP_BACKWARD", backward<kJump>},
    {"JUMP_BACKWARD_NO_INTERRUPT", backward<kJump>},
    {"POP_JUMP_IF_TRUE", forward<kJumpIfTrue>},
    {"POP_JUMP_IF_FALSE", forward<kJumpIfFalse>},
    {"POP_JUMP_IF_NONE", forward<kJumpIfNone>},
    {"POP_JUMP_IF_NOT_NONE", forward<kJumpIfNotNone>},
    {"POP_JUMP_FORWARD_IF_TRUE", forward<kJumpIfTrue>},
    {"POP_JUMP_FORWARD_IF_FALSE", forward<kJumpIfFalse>},
    {"POP_JUMP_FORWARD_IF_NONE", forward<kJumpIfNone>},
    {"POP_JUMP_FORWARD_IF_NOT_NONE", forward<kJumpIfNotNone>},
    {"POP_JUMP_BACKWARD_IF_TRUE", backward<kJumpIfTrue>},
    {"POP_JUMP_BACKWARD_IF_FALSE", backward<kJumpIfFalse>},
    {"POP_JUMP_BACKWARD_IF_NONE", backward<kJumpIfNone>},
    {"POP_JUMP_BACKWARD_IF_NOT_NONE", backward<kJumpIfNotNone>},
    {"JUMP_IF_TRUE_OR_POP", forward<kJumpIfTrueOrPop>},
    {"JUMP_IF_FALSE_OR_POP", forward<kJumpIfFalseOrPop>},
    {"GET_ITER", plain<kGetIterator>},
    {"FOR_ITER", for_iter},
    {"RETURN_VALUE", plain<kReturn>},
    {"RETURN_CONST", return_constant},
    {"KW_NAMES", keyword_names},
    {"CALL", call},
    {"CALL_KW", plain<kCallWithKeywords>},
    {"CALL_FUNCTION_EX", call_unpacked},
    {"MAKE_FUNCTION", make_function},
    {"SET_FUNCTION_ATTRIBUTE", plain<kSetFunctionAttribute>},
    {"RAISE_VARARGS", plain<kRaise>},
    {"RERAISE", plain<kReraise>},
    {"PUSH_EXC_INFO", plain<kEnterHandler>},
    {"POP_EXCEPT", plain<kLeaveHandler>},
    {"CHECK_EXC_MATCH", plain<kMatchException>},
    {"LOAD_ASSERTION_ERROR",
     [](const Emitter& e) { e.emit(kLoadConstant, 0, PyExc_AssertionError); }},
};

struct OpcodeTable {
  std::array<Rule, 256> rules{};
  std::array<py::handle, 256> names;
};

OpcodeTable build_opcode_table() {
  const std::unordered_map<std::string_view, Rule> rules(std::begin(kRules), std::end(kRules));
  const py::list names = py::module_::import("opcode").attr("opname");
  OpcodeTable table;
  for (size_t number = 0; number < table.rules.size(); ++number) {
    table.names[number] = py::object(names[number]).release();
    const auto found = rules.find(table.names[number].cast<std::string>());
    if (found != rules.end()) table.rules[number] = found->second;
  }
  return table;
}

OpcodeTable opcode_table;

// Entries are four varints: start, length and target in code units, then depth and a flag.
void attach_handlers(const PyCodeObject* code, const std::vector<size_t>& index_at,
                     std::vector<Instruction>& instructions) {
  const auto table = std::string_view(py::reinterpret_borrow<py::bytes>(code->co_exceptiontable));
  size_t position = 0;
  const auto varint = [&] {
    size_t value = 0;
    for (bool more = true; more; ++position) {
      value = value << 6 | (table.at(position) & 63);
      more = (table[position] & 64) != 0;
    }
    return value;
  };
  while (position < table.size()) {
    const size_t start = varint();
    const size_t end = start + varint();
    const size_t target = index_at.at(varint());
    const size_t depth_and_flag = varint();
    for (size_t i = index_at.at(start); i < index_at.at(end); ++i) {
      instructions[i].handler = Handler{target, depth_and_flag >> 1, (depth_and_flag & 1) != 0};
    }
  }
}

// From 3.13 a branch first converts its operand. Stepping over that makes a branch on a tensor
// break the graph at the jump, as it does on the other versions.
void skip_conversions_before_branches(std::vector<Instruction>& instructions) {
  for (size_t i = 1; i < instructions.size(); ++i) {
    const Opcode opcode = instructions[i].opcode;
    Instruction& before = instructions[i - 1];
    if (before.opcode != kToBool || (opcode != kJumpIfTrue && opcode != kJumpIfFalse)) continue;
    before.opcode = kJump;
    before.argument = i;
  }
}

// A callee that looked at its caller's frame would find none, as the tracer's frames are its own.
std::string frame_inspection(const std::vector<Instruction>& instructions) {
  constexpr std::string_view kBuiltins[] = {"breakpoint", "dir",    "eval",  "exec",
                                            "globals",    "locals", "super", "vars"};
  for (const Instruction& instruction : instructions) {
    if (instruction.opcode != kLoadGlobal && instruction.opcode != kLoadAttribute) continue;
    const auto name = instruction.operand.cast<std::string_view>();
    if (name == "_getframe" || name == "currentframe" || name == "__traceback__" ||
        (instruction.opcode == kLoadGlobal && std::ranges::count(kBuiltins, name) > 0)) {
      return "a use of " + std::string(name);
    }
  }
  return "";
}

}  // namespace

bool is_jump(Opcode opcode) {
  return (opcode >= kJump && opcode <= kJumpIfFalseOrPop) || opcode == kNext;
}

void load_opcodes() { opcode_table = build_opcode_table(); }

Code decode(py::handle code_object) {
  const auto* code = reinterpret_cast<PyCodeObject*>(code_object.ptr());
  const auto object = py::reinterpret_borrow<py::object>(code_object);
  if ((code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0) {
    return {object, {}, "a generator or coroutine"};
  }
  const py::bytes bytecode = code_object.attr("co_code");  // Unspecialized, with caches zeroed.
  const auto* bytes = reinterpret_cast<const uint8_t*>(PyBytes_AS_STRING(bytecode.ptr()));
  const size_t units = py::len(bytecode) / 2;

  std::vector<Instruction> instructions;
  std::vector<size_t> index_at(units + 1);
  size_t extension = 0;
  for (size_t unit = 0, next = 0; unit < units; unit = next) {
    const uint8_t number = bytes[2 * unit];
    const size_t argument = extension << 8 | bytes[2 * unit + 1];
    extension = number == EXTENDED_ARG ? argument : 0;
    for (next = unit + 1; next < units && bytes[2 * next] == kCacheEntry;) ++next;
    index_at[unit] = instructions.size();
    const Rule rule = opcode_table.rules[number];
    if (rule == nullptr ||
        (rule == intrinsic && argument != kUnaryPositive && argument != kTupleOfList)) {
      return {object, {}, "the instruction " + opcode_table.names[number].cast<std::string>()};
    }
    rule({instructions, code, argument, unit, next});
    for (size_t cache = unit + 1; cache <= next; ++cache) index_at[cache] = instructions.size();
  }
  for (Instruction& instruction : instructions) {
    if (is_jump(instruction.opcode)) instruction.argument = index_at.at(instruction.argument);
  }
  attach_handlers(code, index_at, instructions);
  skip_conversions_before_branches(instructions);
  std::string fallback_reason = frame_inspection(instructions);
  return {object, std::move(instructions), std::move(fallback_reason)};
}

}  // namespace tensorsift::engine::tracer
