#include "targets/native/native_interpreter.h"

#include <algorithm>
#include <numeric>

#include "engine/api.h"
#include "reference/interpreter/subscript.h"

namespace tensorsift::native {
namespace {

using Kind = Node::Kind;

Tensor apply(std::string_view name, std::initializer_list<engine::Argument> arguments) {
  return engine::call(name, arguments)[0];
}

void append_index(const Node& node, engine::Index& index) {
  const auto bound = [&node](int part) {
    const Value& value = node.children[part].value;
    return value.is_none() ? std::nullopt : std::optional(value.to_integer());
  };
  if (node.kind == Kind::kTuple) {
    for (const Node& child : node.children) append_index(child, index);
  } else if (node.kind == Kind::kSlice) {
    index.emplace_back(engine::Slice{bound(0), bound(1), bound(2)});
  } else if (node.value.is_sequence()) {
    for (const Value& item : node.value.items()) append_index(Node::literal(item), index);
  } else if (node.value.is_none()) {
    index.emplace_back(engine::NewAxis{});
  } else if (node.value.kind == Value::Kind::kEllipsis) {
    index.emplace_back(engine::Ellipsis{});
  } else {
    index.emplace_back(node.value.to_integer());
  }
}

engine::Index index_of(const Node& node) {
  engine::Index index;
  append_index(node, index);
  return index;
}

// Slicing a tuple is Python's work and not the engine's, so the reference picks the items.
Nest sliced(const Nest& sequence, const Node& slice) {
  Shape positions(sequence.items.size());
  std::iota(positions.begin(), positions.end(), 0);
  const Value bounds =
      Value::of(Value::Kind::kSlice,
                {slice.children[0].value, slice.children[1].value, slice.children[2].value});
  const Value picked = get_item(Value::integers(positions), bounds, {builtin_dialect("python")});
  Nest result{sequence.kind};
  for (const Value& position : picked.items())
    result.items.push_back(sequence.items[position.to_integer()]);
  return result;
}

engine::Argument argument_of(const Node& node, const Variables& variables) {
  if (node.kind == Kind::kLiteral && !node.value.is_tensor()) return attribute_of(node.value);
  if ((node.kind == Kind::kTuple || node.kind == Kind::kList) &&
      std::ranges::all_of(node.children, &Value::is_scalar, &Node::value)) {
    engine::Ints integers;
    for (const Node& child : node.children) integers.push_back(child.value.to_integer());
    return integers;
  }
  Nest value = compute(node, variables);
  if (value.is_tensor()) return std::move(value.tensor);
  Tensors tensors;
  for (const Nest& item : value.items) tensors.push_back(item.tensor);
  return tensors;
}

Nest compute_item(const Nest& base, const Node& index) {
  if (base.is_tensor()) return single(apply("getitem", {base.tensor, index_of(index)}));
  if (index.kind == Kind::kSlice) return sliced(base, index);
  const int64_t position = index.value.to_integer();
  if (position >= std::ssize(base.items) || position < -std::ssize(base.items)) {
    engine::fail(engine::ErrorKind::kIndex, "tuple index out of range");
  }
  return base.items[position < 0 ? position + base.items.size() : position];
}

Nest compute_application(const Node& node, const Variables& variables) {
  engine::ArgumentList arguments;
  for (const Node& child : node.children) arguments.push_back(argument_of(child, variables));
  if (node.form == Form::kOut) {
    const Tensor result =
        engine::call(node.name, std::span(arguments).first(arguments.size() - 1))[0];
    return single(apply("assign_", {arguments.back(), result}));
  }
  Tensors outputs = node.form == Form::kInplace ? engine::call(node.name + "_", arguments)
                                                : engine::call(node.name, arguments);
  if (outputs.size() == 1) return single(std::move(outputs[0]));
  Nest tuple{Value::Kind::kTuple};
  std::ranges::transform(outputs, std::back_inserter(tuple.items), single);
  return tuple;
}

void store(const Node& target, Nest value, Variables& variables) {
  if (target.kind == Kind::kVariable) {
    variables[target.name] = std::move(value);
    return;
  }
  for (size_t i = 0; i < target.children.size(); ++i)
    store(target.children[i], value.items.at(i), variables);
}

}  // namespace

Nest compute(const Node& expression, const Variables& variables) {
  switch (expression.kind) {
    case Kind::kVariable:
      return variables.at(expression.name);
    case Kind::kLiteral:
      return single(engine::fresh(tensor_of(*expression.value.array)));
    case Kind::kItem:
      return compute_item(compute(expression.children[0], variables), expression.children[1]);
    case Kind::kApply:
      return compute_application(expression, variables);
    default: {
      Nest sequence{expression.kind == Kind::kList ? Value::Kind::kList : Value::Kind::kTuple};
      sequence.items.reserve(expression.children.size());
      for (const Node& child : expression.children)
        sequence.items.push_back(compute(child, variables));
      return sequence;
    }
  }
}

Nest run_body(const Case& program, const Nest& arguments, std::vector<Value>* steps) {
  Variables variables(arguments.items.size() + program.body.size());
  for (size_t i = 0; i < arguments.items.size(); ++i)
    variables[program.parameters[i]] = arguments.items[i];
  if (steps != nullptr) steps->reserve(program.body.size());
  for (const Node& statement : program.body) {
    const Node& first = statement.children[0];
    if (statement.kind == Kind::kReturn) return compute(first, variables);
    if (statement.kind == Kind::kEvaluate) {
      compute(first, variables);
    } else if (first.kind == Kind::kItem) {
      const engine::Argument value = argument_of(statement.children[1], variables);
      apply("setitem",
            {compute(first.children[0], variables).tensor, index_of(first.children[1]), value});
    } else {
      store(first, compute(statement.children[1], variables), variables);
    }
    if (steps != nullptr) {
      const std::string* name = statement.assigned_name();
      steps->push_back(name != nullptr ? snapshot(variables.at(*name)) : Value{});
    }
  }
  return {};
}

}  // namespace tensorsift::native
