#include "fuzz/generate/python_expressions.h"
#include "fuzz/generate/statements.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Node block(std::vector<Node> statements) { return Node::of(Kind::kBlock, std::move(statements)); }
Node returning(Node value) { return Node::of(Kind::kReturn, {std::move(value)}); }
Node evaluating(Node expression) { return Node::of(Kind::kEvaluate, {std::move(expression)}); }
Node any_tensor(Draft& draft) { return some_tensor(draft, draft.dtypes); }

Node definition(const std::string& name, const std::string& parameter, std::vector<Node> body) {
  return {Kind::kDef,
          name,
          {Node::of(Kind::kTuple, {Node::variable(parameter)}), block(std::move(body))}};
}

Node updating(Draft& draft, Node target, Node value) {
  return {Kind::kUpdate, draw_symbol(draft, false), {std::move(target), std::move(value)}};
}

Node tensor_or_number(Draft& draft) {
  return draft.choices.percent(50) ? any_tensor(draft) : draw_number(draft, 1);
}

// A list, dict or object argument that holds a tensor and a number.
Node some_collection(Draft& draft, Value::Kind kind) {
  Choices& choices = draft.choices;
  const auto fits = [kind](const Value& value) { return value.kind == kind; };
  if (const auto variable = choices.percent(70) ? draft.pick_variable(fits) : std::nullopt)
    return *variable;
  const DType dtype = draw_dtype(choices, draft.dtypes);
  std::vector<Value> items = {
      Value::of(draw_array(choices, dtype, {choices.between(1, 3)}, draft.flavour())),
      Value::integer(choices.between(0, 3))};
  std::vector<std::string> keys;
  if (kind != Value::Kind::kList) keys = {"a", "b"};
  return draft.parameter(Node::literal(Value::of(kind, std::move(items), std::move(keys))));
}

// An entry of such a collection; "c" is not there until something writes it.
Node draw_entry(Draft& draft, bool may_be_missing) {
  const auto kind =
      draft.choices.pick({Value::Kind::kList, Value::Kind::kDict, Value::Kind::kObject});
  const Node base = some_collection(draft, kind);
  const auto position = static_cast<int>(draft.choices.below(may_be_missing ? 3 : 2));
  const std::string key(1, static_cast<char>('a' + position));
  if (kind == Value::Kind::kObject) return attribute(base, key);
  return Node::of(Kind::kItem,
                  {base, kind == Value::Kind::kList ? integer_node(position)
                                                    : Node::literal(Value::string(key))});
}

// A statement that changes something which outlives it, as the draft's features allow.
Node draw_effect(Draft& draft) {
  const int plain = draft.features.has(Feature::kSideEffects) ? 1 : 0;
  switch (draft.choices.weighted({30, draft.features.has(Feature::kMutation) ? 15 : 0, 20 * plain,
                                  12 * plain, 15 * plain, 5 * plain})) {
    case 1:
      if (auto write = draw_write(draft, any_tensor(draft))) return *write;
      [[fallthrough]];
    case 0: {
      const Node x = any_tensor(draft);
      return updating(draft, x, draw_number(draft, 1));
    }
    case 2: {
      const Node entry = draw_entry(draft, true);
      return Node::of(Kind::kAssign, {entry, tensor_or_number(draft)});
    }
    case 3: {
      const Node entry = draw_entry(draft, false);
      return updating(draft, entry, draw_number(draft, 0));
    }
    case 4: {
      const Node list = some_collection(draft, Value::Kind::kList);
      return evaluating(call_of(attribute(list, "append"), {tensor_or_number(draft)}));
    }
    default:
      return evaluating(call_of(attribute(some_collection(draft, Value::Kind::kList), "pop")));
  }
}

// Needs a tensor's data where the features allow, and so makes a tracer stop, wherever it stands.
Node draw_interruption(Draft& draft) {
  return Node::of(
      Kind::kIf,
      {draw_condition(draft, 80),
       block({draft.choices.percent(50) ? draw_effect(draft) : evaluating(draw_number(draft, 0))}),
       block({})});
}

// Sometimes an effect, an interruption, or both: what comes before a stop must happen once.
void maybe_add_detours(Draft& draft, std::vector<Node>& statements) {
  if (draft.choices.percent(30)) statements.push_back(draw_effect(draft));
  if (draft.choices.percent(20)) statements.push_back(draw_interruption(draft));
}

// An assignment to `name`, sometimes after an effect.
Node draw_arm(Draft& draft, const std::string& name, const Node& x) {
  std::vector<Node> statements;
  if (draft.choices.percent(25)) statements.push_back(draw_effect(draft));
  statements.push_back(
      Node::assign(name, draft.choices.percent(20) ? x : draw_variation(draft, x)));
  return block(std::move(statements));
}

bool add_branch(Draft& draft) {
  const Node condition = draw_condition(draft, 35);
  const Node x = any_tensor(draft);
  if (draft.choices.percent(25))
    return draft.assign(Node::of(Kind::kConditional, {condition, draw_variation(draft, x), x}));
  const std::string name = draft.fresh_name("v");
  return draft.add(
      Node::of(Kind::kIf, {condition, draw_arm(draft, name, x), draw_arm(draft, name, x)}));
}

Node draw_iterable(Draft& draft) {
  Choices& choices = draft.choices;
  if (draft.features.has(Feature::kPlainArguments) && choices.percent(25))
    return some_collection(draft, Value::Kind::kList);
  if (choices.percent(20))
    return Node::of(Kind::kList, {tensor_or_number(draft), draw_number(draft, 0)});
  Node count = integer_node(choices.between(0, 3));
  if (draft.features.has(Feature::kPlainArguments) && choices.percent(40))
    count = draft.parameter(count);
  if (choices.percent(20)) count = attribute(any_tensor(draft), "ndim");
  return call_of(Node::variable("range"), {count});
}

bool add_loop(Draft& draft) {
  const Node total = Node::variable(draft.fresh_name("v"));
  const Node item = Node::variable(draft.fresh_name("i"));
  const Node start = any_tensor(draft);
  const Node iterable = draw_iterable(draft);
  std::vector<Node> body = {
      Node::assign(total.name, binary(draw_symbol(draft, false), total, item))};
  maybe_add_detours(draft, body);
  if (iterable.kind == Kind::kVariable && draft.choices.percent(40)) {
    // The loop must see what is appended while it runs.
    const Node is_short = binary("lt", call_of(Node::variable("len"), {iterable}), integer_node(4));
    body.push_back(Node::of(
        Kind::kIf, {is_short, block({evaluating(call_of(attribute(iterable, "append"), {item}))}),
                    block({})}));
  }
  return draft.add(
      {Node::assign(total.name, start), Node{Kind::kFor, item.name, {iterable, block(body)}}});
}

bool add_comprehension(Draft& draft) {
  const Node item = Node::variable(draft.fresh_name("i"));
  const Node x = any_tensor(draft);
  return draft.assign({Kind::kComprehension,
                       item.name,
                       {binary(draw_symbol(draft, true), x, item), draw_iterable(draft)}});
}

bool add_handler(Draft& draft) {
  const std::string name = draft.fresh_name("v");
  const Node x = any_tensor(draft);
  Node risky;
  std::string handled;
  switch (draft.choices.weighted({40, draft.features.has(Feature::kPlainArguments) ? 25 : 0,
                                  draft.features.has(Feature::kTensorValues) ? 20 : 0, 15})) {
    case 0:
      risky = draw_attribute(draft, draft.choices.percent(60));
      handled = draft.choices.pick({"AttributeError", "TypeError"});
      break;
    case 1:
      risky = draw_entry(draft, true);
      handled = risky.kind == Kind::kAttribute  ? "AttributeError"
                : risky.children[1].value.array ? "IndexError"
                                                : "KeyError";
      break;
    case 2:
      // An error that only the data can cause.
      risky = binary("div", integer_node(6),
                     binary("mul", call_of(attribute(draw_element(draft), "item")),
                            integer_node(draft.choices.between(0, 1))));
      if (draft.choices.percent(50)) risky = call_of(attribute(any_tensor(draft), "item"));
      handled = risky.kind == Kind::kCall ? "RuntimeError" : "ZeroDivisionError";
      break;
    default:
      risky =
          binary(draft.choices.pick({"div", "floor_divide", "remainder"}), integer_node(6),
                 binary("sub", attribute(x, "ndim"), integer_node(draft.choices.between(0, 2))));
      handled = "ZeroDivisionError";
  }
  std::vector<Node> attempt;
  maybe_add_detours(draft, attempt);
  attempt.push_back(Node::assign(name, risky));
  const Node handler = draw_arm(draft, name, x);
  if (!draft.choices.percent(15))
    return draft.add(Node{Kind::kTry, handled, {block(attempt), handler}});
  // The inner handler is for another error, and must let this one pass.
  const Node inner{Kind::kTry,
                   handled == "KeyError" ? "IndexError" : "KeyError",
                   {block(attempt), draw_arm(draft, name, x)}};
  return draft.add(Node{Kind::kTry, handled, {block({inner}), handler}});
}

bool add_closure(Draft& draft) {
  const std::string name = draft.fresh_name("g");
  const Node own = Node::variable(draft.fresh_name("a"));
  const Node cell = Node::variable(draft.fresh_name("v"));
  std::vector<Node> body;
  if (draft.choices.percent(50))
    body = {Node{Kind::kNonlocal, cell.name}, updating(draft, cell, integer_node(2))};
  maybe_add_detours(draft, body);
  body.push_back(returning(binary(draw_symbol(draft, false), own, cell)));
  const Node once = call_of(Node::variable(name), {any_tensor(draft)});
  std::vector<Node> statements = {Node::assign(cell.name, draw_number(draft, 1)),
                                  definition(name, own.name, body)};
  // The closure must see what happens to its cell after it is made.
  if (draft.choices.percent(20)) statements.push_back(draw_interruption(draft));
  if (draft.choices.percent(35)) statements.push_back(updating(draft, cell, integer_node(3)));
  statements.push_back(
      Node::assign(draft.fresh_name("v"),
                   draft.choices.percent(40) ? call_of(Node::variable(name), {once}) : once));
  return draft.add(statements);
}

// A function with default arguments, of which the call gives some.
bool add_defaults(Draft& draft) {
  const std::string name = draft.fresh_name("g");
  Node result = Node::variable(draft.fresh_name("a"));
  Node parameters = Node::of(Kind::kTuple, {result});
  std::vector<Node> arguments = {any_tensor(draft)};
  for (int64_t count = draft.choices.between(1, 3); count > 0; --count) {
    Node parameter = Node::variable(draft.fresh_name("a"));
    result = binary(draw_symbol(draft, false), result, parameter);
    if (arguments.size() == parameters.children.size() && draft.choices.percent(30))
      arguments.push_back(draw_number(draft, 0));
    parameter.value = Value::integer(draft.choices.between(1, 5));
    parameters.children.push_back(parameter);
  }
  return draft.add({Node{Kind::kDef, name, {parameters, block({returning(result)})}},
                    Node::assign(draft.fresh_name("v"), call_of(Node::variable(name), arguments))});
}

// A list that the function makes, changes under one name and reads under another.
bool add_shared_list(Draft& draft) {
  const Node first = Node::variable(draft.fresh_name("v"));
  const Node second = Node::variable(draft.fresh_name("v"));
  std::vector<Node> statements = {
      Node::assign(first.name, Node::of(Kind::kList, {any_tensor(draft)})),
      Node::assign(second.name, first)};
  if (draft.choices.percent(60)) statements.push_back(draw_interruption(draft));
  statements.push_back(evaluating(call_of(attribute(first, "append"), {tensor_or_number(draft)})));
  statements.push_back(
      Node::assign(draft.fresh_name("v"), Node::of(Kind::kItem, {second, integer_node(-1)})));
  return draft.add(statements);
}

// A module-level number, read and perhaps changed, by `f` itself or through a helper.
bool add_global(Draft& draft) {
  Choices& choices = draft.choices;
  const Node global = Node::variable(draft.fresh_name("G"));
  const DType dtype = choices.pick({DType::kInt64, DType::kFloat64});
  draft.declare(Node::assign(
      global.name,
      Node::literal(draw_scalar(choices, Container::kPythonScalar, dtype, Flavour::kSmallWhole))));
  std::vector<Node> statements;
  if (draft.features.has(Feature::kSideEffects) && choices.percent(70)) {
    statements = {Node{Kind::kGlobal, global.name},
                  Node{Kind::kUpdate, "add", {global, integer_node(1)}}};
  }
  const Node x = any_tensor(draft);
  if (choices.percent(50)) {
    statements.push_back(
        Node::assign(draft.fresh_name("v"), binary(draw_symbol(draft, true), x, global)));
    return draft.add(statements);
  }
  const std::string helper = draft.fresh_name("g");
  const Node own = Node::variable(draft.fresh_name("a"));
  if (draft.features.has(Feature::kTensorValues) && choices.percent(25)) {
    const Node total{
        Kind::kApply, "sum", {own, Node::literal({}), Node::literal(Value::boolean(false))}};
    statements.push_back(evaluating(call_of(attribute(total, "item"))));
  }
  statements.push_back(returning(binary(draw_symbol(draft, true), own, global)));
  draft.declare(definition(helper, own.name, statements));
  return draft.assign(call_of(Node::variable(helper), {x}));
}

// What a framework must refuse: an attribute misused, or an ndarray beside a tensor.
bool add_mistake(Draft& draft) {
  const std::string name = draft.fresh_name("v");
  if (draft.choices.percent(65) || !draft.features.has(Feature::kPlainArguments))
    return draft.add_raising(Node::assign(name, draw_attribute(draft, true)));
  const Node x = any_tensor(draft);
  const DType dtype = draft.choices.pick({DType::kFloat32, DType::kInt64});
  Array array = draw_array(draft.choices, dtype, draft.peek(x)->array->shape, Flavour::kPositive);
  array.container = Container::kNdarray;
  const Node other = draft.parameter(Node::literal(Value::of(std::move(array))));
  const std::string symbol = draw_symbol(draft, false);
  return draft.add_raising(Node::assign(
      name, draft.choices.percent(50) ? binary(symbol, other, x) : binary(symbol, x, other)));
}

}  // namespace

bool add_python_statement(Draft& draft) {
  const auto when = [&draft](Feature feature, int weight) {
    return draft.features.has(feature) ? weight : 0;
  };
  const int numpy =
      draft.features.has(Feature::kPlainArguments) ? when(Feature::kNumpyArithmetic, 12) : 0;
  switch (draft.choices.weighted({24, 8, 8, numpy, 11, 8, 5, 3, when(Feature::kExceptions, 5), 3, 4,
                                  when(Feature::kPlainArguments, 3), 2,
                                  when(Feature::kSideEffects, 2), 2})) {
    case 0:
      return draft.assign(draw_variation(draft, any_tensor(draft)));
    case 1:
      return draft.assign(draw_number(draft));
    case 2:
      return draft.assign(draw_attribute(draft, false));
    case 3:
      return draft.assign(draw_numpy_call(draft));
    case 4:
      return draft.add(draw_effect(draft));
    case 5:
      return add_branch(draft);
    case 6:
      return add_loop(draft);
    case 7:
      return add_comprehension(draft);
    case 8:
      return add_handler(draft);
    case 9:
      return add_closure(draft);
    case 10:
      return add_global(draft);
    case 11:
      return draft.assign(draw_variation(draft, draw_entry(draft, false)));
    case 12:
      return add_defaults(draft);
    case 13:
      return add_shared_list(draft);
    default:
      return add_mistake(draft);
  }
}

}  // namespace tensorsift
