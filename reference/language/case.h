// The case language: a function, as a tree with named operators, and several calls of it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reference/language/value.h"

namespace tensorsift {

// How an operator is spelt. All forms of one operator compute the same values.
enum class Form : uint8_t { kFunction, kMethod, kOperator, kInplace, kOut, kNumpy };
inline constexpr std::array<std::string_view, 6> kFormNames = {"function", "method", "operator",
                                                               "inplace",  "out",    "numpy"};
inline std::string_view name_of(Form form) { return kFormNames[static_cast<int>(form)]; }

// Which line of the Python grammar a node comes from.
struct Construct {
  // A finding names the operations that it needs. An edge is a value such as 0 or `[]`.
  enum class Role : uint8_t { kPlain, kEdge, kOperation };

  std::string type;
  std::string label;
  Role role = Role::kPlain;
  bool takes_any_type = false;  // And passes that operand on.
};

struct Node {
  // Each comment lists what the node holds: (name) and [children].
  enum class Kind : uint8_t {
    kLiteral,          // `value`
    kVariable,         // (variable)
    kApply,            // (operator) [one per parameter, then the destination of Form::kOut]
    kTuple,            // [items...]
    kList,             // [items...]
    kItem,             // [base, index]
    kSlice,            // [start, stop, step]
    kAttribute,        // (attribute) [base]
    kCall,             // [callee, arguments...]
    kConditional,      // [condition, then, else]
    kNot,              // [operand]
    kComprehension,    // (loop variable) [element, iterable]
    kOpaque,           // (source text) [one for each kHole in it]. Form::kOperator if it binds so.
    kAssign,           // [target, value]
    kUpdate,           // (operator) [target, value], as in `x += y`
    kEvaluate,         // [expression]
    kIf,               // [condition, block, block]
    kFor,              // (loop variable) [iterable, block]
    kTry,              // (exception class) [block, block]
    kDef,              // (function) [tuple of parameters, block]
    kGlobal,           // (variable)
    kNonlocal,         // (variable)
    kReturn,           // [value]
    kBlock,            // [statements...]
    kOpaqueStatement,  // (source text) [expressions and blocks, one for each kHole in it]
  };

  // No Python source has this character.
  static constexpr char kHole = 0;

  Kind kind = Kind::kLiteral;
  std::string name;
  std::vector<Node> children;
  Form form = Form::kFunction;
  Value value;  // Never changed in place, so copies of a node may share it.
  std::shared_ptr<const Construct> construct;

  static Node literal(Value value) { return {.value = std::move(value)}; }
  static Node variable(std::string name) { return {Kind::kVariable, std::move(name)}; }
  static Node of(Kind kind, std::vector<Node> children) { return {kind, "", std::move(children)}; }
  static Node assign(std::string name, Node value);

  bool is_expression() const { return kind < Kind::kAssign; }
  // The reference gives such a node no meaning, so its case needs the measured oracle.
  bool is_opaque() const { return kind == Kind::kOpaque || kind == Kind::kOpaqueStatement; }
  bool is_operation_of_grammar() const {
    return construct && construct->role == Construct::Role::kOperation;
  }
  // Whether it is opaque, and its own text may use this variable.
  bool mentions(std::string_view variable) const;
  // The variable that this statement plainly assigns, or null.
  const std::string* assigned_name() const;
  // The variable that it assigns or updates, or null.
  const std::string* stored_name() const;
};

// An argument is a literal, or an expression over literals and earlier parameters, which is how
// a call gets strided or overlapping tensors.
using Call = std::vector<Node>;

struct Case {
  std::vector<Node> preamble;  // Module level: globals and helper functions.
  std::vector<std::string> parameters;
  std::vector<Node> body;
  std::vector<Call> calls;
  bool dynamic = false;        // Asks the compiler for dynamic shapes.
  bool is_catalogued = false;  // catalogue/program.h describes such a case.
  // Of the adapter, on top of the campaign's. Only a case from a catalogue has any.
  std::map<std::string, std::string> options;

  // Whether this is an op program: tensors in, operators in a straight line, tensors out.
  bool is_program() const;
  // Operator applications and control statements in the function and its helpers.
  int statement_count() const;
  bool has_opaque_nodes() const;
  // Whether it is made from the Python grammar. grammar/observations.h describes such a case.
  bool is_python() const {
    return !body.empty() && body[0].kind == Node::Kind::kAssign && body[0].children[1].construct;
  }
  // Whether it is generated, and yet only the measured oracle can judge it.
  bool is_measured() const { return is_python() || is_catalogued; }
  bool uses_variable(std::string_view name) const;
  // A variable name, made of `prefix` and a number, that the case does not use.
  std::string fresh_name(std::string_view prefix) const;
};

// Calls `visit` on `node` and then on everything below it. `NodeType` is Node or const Node.
template <typename NodeType, typename Visit>
void walk(NodeType& node, const Visit& visit) {
  visit(node);
  for (auto& child : node.children) walk(child, visit);
}

// Walks the preamble and the body, but not the calls.
template <typename CaseType, typename Visit>
void walk_code(CaseType& test_case, const Visit& visit) {
  for (auto& statement : test_case.preamble) walk(statement, visit);
  for (auto& statement : test_case.body) walk(statement, visit);
}

// The calls too.
template <typename CaseType, typename Visit>
void walk_all(CaseType& test_case, const Visit& visit) {
  walk_code(test_case, visit);
  for (auto& call : test_case.calls) {
    for (auto& argument : call) walk(argument, visit);
  }
}

}  // namespace tensorsift
