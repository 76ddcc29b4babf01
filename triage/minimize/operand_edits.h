// Changes to what a case computes on: the types, sizes and layouts of its operands.
#pragma once

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

using OperandType = std::pair<Container, DType>;

// Whether this child of the node is a subscript, or a bound of a loop.
bool holds_positions(const Node& node, size_t child);

// Applies `edit` to the arrays among the arguments and the literals of operands.
Case with_operands(Case test_case, const std::function<Value(const Value&)>& edit);
std::set<OperandType> operand_types(const Case& test_case);

Value retyped(const Value& value, Container container, DType dtype);
// Whether a number keeps its place in the range of its dtype, and not its value.
enum class Limits : bool { kStay, kFollow };
Case with_operand_types(Case test_case, const std::map<OperandType, OperandType>& replacements,
                        Limits limits = Limits::kStay);

// The names of the parameters to which an operator's use gives another value than the default.
std::vector<std::string> changed_settings(const Node& use);
// The same operands under another operator, if it has parameters for them.
std::optional<Node> with_operator(Node node, const Operator& other);

// The element of `array` that broadcasts to `coordinates`, or else its first.
Element element_at(const Array& array, const Shape& coordinates);
Array filled(Array array, const Element& element);
// In each argument.
Case with_ones(Case test_case);
// Cuts each argument down to that element.
Case with_one_element(Case test_case, const Shape& coordinates);

// Makes one argument of each call contiguous, and shared with no other.
Case with_literal_argument(const Case& test_case, size_t position, const Dialect& dialect);

}  // namespace tensorsift
