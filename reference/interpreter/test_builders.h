// Short ways for tests to write values and cases.
#pragma once

#include <initializer_list>

#include "reference/interpreter/evaluation.h"

namespace tensorsift::builders {

using Kind = Node::Kind;
using Numbers = std::vector<Wide>;

inline Value tensor(const Numbers& numbers, DType dtype = DType::kFloat32) {
  Array array = Array::zeros(dtype, {static_cast<int64_t>(numbers.size())});
  for (int64_t i = 0; i < array.size(); ++i) {
    array[i].real = Interval::exactly(
        is_integral(dtype) ? numbers[i] : round_to(numbers[i], component_of(dtype)));
  }
  return Value::of(std::move(array));
}

// The elements of an array, with NaN for any that is not decided.
inline Numbers numbers_of(const Value& value) {
  Numbers numbers;
  for_each_array(value, [&numbers](const Array& array) {
    for (int64_t position : array.positions()) {
      const Interval& x = array.storage->elements[position].real;
      numbers.push_back(x.low == x.high && !x.may_be_nan ? x.low : kNaN);
    }
  });
  return numbers;
}

// A node, in which a string is a variable and a number or value is a literal.
struct Term : Node {
  Term(Node node) : Node(std::move(node)) {}
  Term(const char* name) : Node(variable(name)) {}
  Term(Value value) : Node(literal(std::move(value))) {}
  Term(int number) : Term(Value::integer(number)) {}
  Term(double number) : Term(Value::real(number)) {}
};
using Terms = std::initializer_list<Term>;

inline std::vector<Node> nodes(Terms terms) { return {terms.begin(), terms.end()}; }
inline Node node(Kind kind, Terms children) { return Node::of(kind, nodes(children)); }
inline Node named(Kind kind, const char* name, Terms children = {}) {
  return {kind, name, nodes(children)};
}
inline Node op(const char* name, Terms operands, Form form = Form::kOperator) {
  return {Kind::kApply, name, nodes(operands), form};
}
inline Node function(const char* name, Terms operands) {
  return op(name, operands, Form::kFunction);
}
inline Node block(Terms statements) { return node(Kind::kBlock, statements); }
inline Node returns(const Term& value) { return node(Kind::kReturn, {value}); }
inline Node assign(const Term& target, const Term& value) {
  return node(Kind::kAssign, {target, value});
}
inline Node increase(const Term& target, const Term& amount) {
  return named(Kind::kUpdate, "add", {target, amount});
}

// A function of `x`, called once with each of `arguments`.
inline Case case_of(Terms body, Terms arguments) {
  Case test_case{.parameters = {"x"}, .body = nodes(body)};
  for (const Term& argument : arguments) test_case.calls.push_back({argument});
  return test_case;
}

}  // namespace tensorsift::builders
