#include "fuzz/generate/python_expressions.h"
#include "fuzz/generate/statements.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Node block(std::vector<Node> statements) { return Node::of(Kind::kBlock, std::move(statements)); }
Node returning(Node value) { return Node::of(Kind::kReturn, {std::move(value)}); }
Node evaluating(Node expression) { return Node::of(Kind::kEvaluate, {std::move(expression)}); }
Node any_tensor(CaseBuilder& builder) { return some_tensor(builder, builder.dtypes); }

Node definition(const std::string& name, const std::string& parameter, std::vector<Node> body) {
  return {Kind::kDef,
          name,
          {Node::of(Kind::kTuple, {Node::variable(parameter)}), block(std::move(body))}};
}

Node updating(CaseBuilder& builder, Node target, Node value) {
  return {Kind::kUpdate, draw_symbol(builder, false), {std::move(target), std::move(value)}};
}

Node tensor_or_number(CaseBuilder& builder) {
  return builder.choices.percent(50) ? any_tensor(builder) : draw_number(builder, 1);
}

// A list, dict or object argument that holds a tensor and a number.
Node some_collection(CaseBuilder& builder, Value::Kind kind) {
  Choices& choices = builder.choices;
  const auto fits = [kind](const Value& value) { return value.kind == kind; };
  if (const auto variable = choices.percent(70) ? builder.pick_variable(fits) : std::nullopt)
    return *variable;
  const DType dtype = draw_dtype(choices, builder.dtypes);
  std::vector<Value> items = {
      Value::of(draw_array(choices, dtype, {choices.between(1, 3)}, builder.value_class())),
      Value::integer(choices.between(0, 3))};
  std::vector<std::string> keys;
  if (kind != Value::Kind::kList) keys = {"a", "b"};
  return builder.parameter(Node::literal(Value::of(kind, std::move(items), std::move(keys))));
}

// An entry of such a collection; "c" is not there until something writes it.
Node draw_entry(CaseBuilder& builder, bool may_be_missing) {
  const auto kind =
      builder.choices.pick({Value::Kind::kList, Value::Kind::kDict, Value::Kind::kObject});
  const Node base = some_collection(builder, kind);
  const auto position = static_cast<int>(builder.choices.below(may_be_missing ? 3 : 2));
  const std::string key(1, static_cast<char>('a' + position));
  if (kind == Value::Kind::kObject) return attribute(base, key);
  return Node::of(Kind::kItem,
                  {base, kind == Value::Kind::kList ? integer_node(position)
                                                    : Node::literal(Value::string(key))});
}

// A statement that changes something which outlives it, as the builder's features allow.
Node draw_effect(CaseBuilder& builder) {
  const int plain = builder.features.has(Feature::kSideEffects) ? 1 : 0;
  switch (builder.choices.weighted({30, builder.features.has(Feature::kMutation) ? 15 : 0,
                                    20 * plain, 12 * plain, 15 * plain, 5 * plain})) {
    case 1:
      if (auto write = draw_write(builder, any_tensor(builder))) return *write;
      [[fallthrough]];
    case 0: {
      const Node x = any_tensor(builder);
      return updating(builder, x, draw_number(builder, 1));
    }
    case 2: {
      const Node entry = draw_entry(builder, true);
      return Node::of(Kind::kAssign, {entry, tensor_or_number(builder)});
    }
    case 3: {
      const Node entry = draw_entry(builder, false);
      return updating(builder, entry, draw_number(builder, 0));
    }
    case 4: {
      const Node list = some_collection(builder, Value::Kind::kList);
      return evaluating(call_of(attribute(list, "append"), {tensor_or_number(builder)}));
    }
    default:
      return evaluating(call_of(attribute(some_collection(builder, Value::Kind::kList), "pop")));
  }
}

// Needs a tensor's data where the features allow, and so makes a tracer stop, wherever it stands.
Node draw_interruption(CaseBuilder& builder) {
  return Node::of(Kind::kIf,
                  {draw_condition(builder, 80),
                   block({builder.choices.percent(50) ? draw_effect(builder)
                                                      : evaluating(draw_number(builder, 0))}),
                   block({})});
}

// Sometimes an effect, an interruption, or both: what comes before a stop must happen once.
void maybe_add_detours(CaseBuilder& builder, std::vector<Node>& statements) {
  if (builder.choices.percent(30)) statements.push_back(draw_effect(builder));
  if (builder.choices.percent(20)) statements.push_back(draw_interruption(builder));
}

// An assignment to `name`, sometimes after an effect.
Node draw_arm(CaseBuilder& builder, const std::string& name, const Node& x) {
  std::vector<Node> statements;
  if (builder.choices.percent(25)) statements.push_back(draw_effect(builder));
  statements.push_back(
      Node::assign(name, builder.choices.percent(20) ? x : draw_variation(builder, x)));
  return block(std::move(statements));
}

bool add_branch(CaseBuilder& builder) {
  const Node condition = draw_condition(builder, 35);
  const Node x = any_tensor(builder);
  if (builder.choices.percent(25))
    return builder.assign(Node::of(Kind::kConditional, {condition, draw_variation(builder, x), x}));
  const std::string name = builder.fresh_name("v");
  return builder.add(
      Node::of(Kind::kIf, {condition, draw_arm(builder, name, x), draw_arm(builder, name, x)}));
}

Node draw_iterable(CaseBuilder& builder) {
  Choices& choices = builder.choices;
  if (builder.features.has(Feature::kPlainArguments) && choices.percent(25))
    return some_collection(builder, Value::Kind::kList);
  if (choices.percent(20))
    return Node::of(Kind::kList, {tensor_or_number(builder), draw_number(builder, 0)});
  Node count = integer_node(choices.between(0, 3));
  if (builder.features.has(Feature::kPlainArguments) && choices.percent(40))
    count = builder.parameter(count);
  if (choices.percent(20)) count = attribute(any_tensor(builder), "ndim");
  return call_of(Node::variable("range"), {count});
}

bool add_loop(CaseBuilder& builder) {
  const Node total = Node::variable(builder.fresh_name("v"));
  const Node item = Node::variable(builder.fresh_name("i"));
  const Node start = any_tensor(builder);
  const Node iterable = draw_iterable(builder);
  std::vector<Node> body = {
      Node::assign(total.name, binary(draw_symbol(builder, false), total, item))};
  maybe_add_detours(builder, body);
  if (iterable.kind == Kind::kVariable && builder.choices.percent(40)) {
    // The loop must see what is appended while it runs.
    const Node is_short = binary("lt", call_of(Node::variable("len"), {iterable}), integer_node(4));
    body.push_back(Node::of(
        Kind::kIf, {is_short, block({evaluating(call_of(attribute(iterable, "append"), {item}))}),
                    block({})}));
  }
  return builder.add(
      {Node::assign(total.name, start), Node{Kind::kFor, item.name, {iterable, block(body)}}});
}

bool add_comprehension(CaseBuilder& builder) {
  const Node item = Node::variable(builder.fresh_name("i"));
  const Node x = any_tensor(builder);
  return builder.assign({Kind::kComprehension,
                         item.name,
                         {binary(draw_symbol(builder, true), x, item), draw_iterable(builder)}});
}

bool add_handler(CaseBuilder& builder) {
  const std::string name = builder.fresh_name("v");
  const Node x = any_tensor(builder);
  Node risky;
  std::string handled;
  switch (builder.choices.weighted({40, builder.features.has(Feature::kPlainArguments) ? 25 : 0,
                                    builder.features.has(Feature::kTensorValues) ? 20 : 0, 15})) {
    case 0:
      risky = draw_attribute(builder, builder.choices.percent(60));
      handled = builder.choices.pick({"AttributeError", "TypeError"});
      break;
    case 1:
      risky = draw_entry(builder, true);
      handled = risky.kind == Kind::kAttribute  ? "AttributeError"
                : risky.children[1].value.array ? "IndexError"
                                                : "KeyError";
      break;
    case 2:
      // An error that only the data can cause.
      risky = binary("div", integer_node(6),
                     binary("mul", call_of(attribute(draw_element(builder), "item")),
                            integer_node(builder.choices.between(0, 1))));
      if (builder.choices.percent(50)) risky = call_of(attribute(any_tensor(builder), "item"));
      handled = risky.kind == Kind::kCall ? "RuntimeError" : "ZeroDivisionError";
      break;
    default:
      risky =
          binary(builder.choices.pick({"div", "floor_divide", "remainder"}), integer_node(6),
                 binary("sub", attribute(x, "ndim"), integer_node(builder.choices.between(0, 2))));
      handled = "ZeroDivisionError";
  }
  std::vector<Node> attempt;
  maybe_add_detours(builder, attempt);
  attempt.push_back(Node::assign(name, risky));
  const Node handler = draw_arm(builder, name, x);
  if (!builder.choices.percent(15))
    return builder.add(Node{Kind::kTry, handled, {block(attempt), handler}});
  // The inner handler is for another error, and must let this one pass.
  const Node inner{Kind::kTry,
                   handled == "KeyError" ? "IndexError" : "KeyError",
                   {block(attempt), draw_arm(builder, name, x)}};
  return builder.add(Node{Kind::kTry, handled, {block({inner}), handler}});
}

bool add_closure(CaseBuilder& builder) {
  const std::string name = builder.fresh_name("g");
  const Node own = Node::variable(builder.fresh_name("a"));
  const Node cell = Node::variable(builder.fresh_name("v"));
  std::vector<Node> body;
  if (builder.choices.percent(50))
    body = {Node{Kind::kNonlocal, cell.name}, updating(builder, cell, integer_node(2))};
  maybe_add_detours(builder, body);
  body.push_back(returning(binary(draw_symbol(builder, false), own, cell)));
  const Node once = call_of(Node::variable(name), {any_tensor(builder)});
  std::vector<Node> statements = {Node::assign(cell.name, draw_number(builder, 1)),
                                  definition(name, own.name, body)};
  // The closure must see what happens to its cell after it is made.
  if (builder.choices.percent(20)) statements.push_back(draw_interruption(builder));
  if (builder.choices.percent(35)) statements.push_back(updating(builder, cell, integer_node(3)));
  statements.push_back(
      Node::assign(builder.fresh_name("v"),
                   builder.choices.percent(40) ? call_of(Node::variable(name), {once}) : once));
  return builder.add(statements);
}

// A function with default arguments, of which the call gives some.
bool add_defaults(CaseBuilder& builder) {
  const std::string name = builder.fresh_name("g");
  Node result = Node::variable(builder.fresh_name("a"));
  Node parameters = Node::of(Kind::kTuple, {result});
  std::vector<Node> arguments = {any_tensor(builder)};
  for (int64_t count = builder.choices.between(1, 3); count > 0; --count) {
    Node parameter = Node::variable(builder.fresh_name("a"));
    result = binary(draw_symbol(builder, false), result, parameter);
    if (arguments.size() == parameters.children.size() && builder.choices.percent(30))
      arguments.push_back(draw_number(builder, 0));
    parameter.value = Value::integer(builder.choices.between(1, 5));
    parameters.children.push_back(parameter);
  }
  return builder.add(
      {Node{Kind::kDef, name, {parameters, block({returning(result)})}},
       Node::assign(builder.fresh_name("v"), call_of(Node::variable(name), arguments))});
}

// A list that the function makes, changes under one name and reads under another.
bool add_shared_list(CaseBuilder& builder) {
  const Node first = Node::variable(builder.fresh_name("v"));
  const Node second = Node::variable(builder.fresh_name("v"));
  std::vector<Node> statements = {
      Node::assign(first.name, Node::of(Kind::kList, {any_tensor(builder)})),
      Node::assign(second.name, first)};
  if (builder.choices.percent(60)) statements.push_back(draw_interruption(builder));
  statements.push_back(
      evaluating(call_of(attribute(first, "append"), {tensor_or_number(builder)})));
  statements.push_back(
      Node::assign(builder.fresh_name("v"), Node::of(Kind::kItem, {second, integer_node(-1)})));
  return builder.add(statements);
}

// A module-level number, read and perhaps changed, by `f` itself or through a helper.
bool add_global(CaseBuilder& builder) {
  Choices& choices = builder.choices;
  const Node global = Node::variable(builder.fresh_name("G"));
  const DType dtype = choices.pick({DType::kInt64, DType::kFloat64});
  builder.declare(
      Node::assign(global.name, Node::literal(draw_scalar(choices, Container::kPythonScalar, dtype,
                                                          ValueClass::kSmallWhole))));
  std::vector<Node> statements;
  if (builder.features.has(Feature::kSideEffects) && choices.percent(70)) {
    statements = {Node{Kind::kGlobal, global.name},
                  Node{Kind::kUpdate, "add", {global, integer_node(1)}}};
  }
  const Node x = any_tensor(builder);
  if (choices.percent(50)) {
    statements.push_back(
        Node::assign(builder.fresh_name("v"), binary(draw_symbol(builder, true), x, global)));
    return builder.add(statements);
  }
  const std::string helper = builder.fresh_name("g");
  const Node own = Node::variable(builder.fresh_name("a"));
  if (builder.features.has(Feature::kTensorValues) && choices.percent(25)) {
    const Node total{
        Kind::kApply, "sum", {own, Node::literal({}), Node::literal(Value::boolean(false))}};
    statements.push_back(evaluating(call_of(attribute(total, "item"))));
  }
  statements.push_back(returning(binary(draw_symbol(builder, true), own, global)));
  builder.declare(definition(helper, own.name, statements));
  return builder.assign(call_of(Node::variable(helper), {x}));
}

// What a framework must refuse: an attribute misused, or an ndarray beside a tensor.
bool add_mistake(CaseBuilder& builder) {
  const std::string name = builder.fresh_name("v");
  if (builder.choices.percent(65) || !builder.features.has(Feature::kPlainArguments))
    return builder.add_raising(Node::assign(name, draw_attribute(builder, true)));
  const Node x = any_tensor(builder);
  const DType dtype = builder.choices.pick({DType::kFloat32, DType::kInt64});
  return builder.add_raising(Node::assign(name, draw_with_ndarray(builder, x, dtype)));
}

}  // namespace

bool add_python_statement(CaseBuilder& builder) {
  const auto when = [&builder](Feature feature, int weight) {
    return builder.features.has(feature) ? weight : 0;
  };
  const int numpy =
      builder.features.has(Feature::kPlainArguments) ? when(Feature::kNumpyArithmetic, 12) : 0;
  switch (builder.choices.weighted({24, 8, 8, numpy, 11, 8, 5, 3, when(Feature::kExceptions, 5), 3,
                                    4, when(Feature::kPlainArguments, 3), 2,
                                    when(Feature::kSideEffects, 2), 2})) {
    case 0:
      return builder.assign(draw_variation(builder, any_tensor(builder)));
    case 1:
      return builder.assign(draw_number(builder));
    case 2:
      return builder.assign(draw_attribute(builder, false));
    case 3:
      return builder.assign(draw_numpy_call(builder));
    case 4:
      return builder.add(draw_effect(builder));
    case 5:
      return add_branch(builder);
    case 6:
      return add_loop(builder);
    case 7:
      return add_comprehension(builder);
    case 8:
      return add_handler(builder);
    case 9:
      return add_closure(builder);
    case 10:
      return add_global(builder);
    case 11:
      return builder.assign(draw_variation(builder, draw_entry(builder, false)));
    case 12:
      return add_defaults(builder);
    case 13:
      return add_shared_list(builder);
    default:
      return add_mistake(builder);
  }
}

}  // namespace tensorsift
