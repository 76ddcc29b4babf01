#include "triage/minimize/unwrapping.h"

#include <algorithm>

#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;
using Statements = std::vector<Node>;

// Which turns of a loop are kept.
const std::vector<std::vector<int>> kTurns = {{0}, {1}, {0, 1}, {0, 1, 2}};

Node item_of(const Node& iterable, int turn) {
  const Node position = Node::literal(Value::integer(turn));
  // What is not a call of `range` is a list.
  return iterable.kind == Kind::kCall ? position : Node::of(Kind::kItem, {iterable, position});
}

// The body of the function that `call` calls, with the arguments in place of its parameters.
Statements inlined_body(const Case& test_case, const Node& call) {
  Statements body;
  walk_code(test_case, [&](const Node& node) {
    if (node.kind != Kind::kDef || node.name != call.children[0].name) return;
    std::map<std::string, Node> arguments;
    size_t position = 1;
    for (const Node& parameter : node.children[0].children) {
      arguments[parameter.name] = position < call.children.size() ? call.children[position++]
                                                                  : Node::literal(parameter.value);
    }
    body = with_variables(node.children[1], arguments).children;
  });
  std::erase_if(body, [](const Node& statement) { return statement.kind == Kind::kNonlocal; });
  return body;
}

std::optional<Statements> with_call_inlined(const Case& test_case, Node statement) {
  if (statement.children.empty() || statement.children.back().kind != Kind::kCall)
    return std::nullopt;
  Statements body = inlined_body(test_case, statement.children.back());
  if (body.empty() || body.back().kind != Kind::kReturn) return std::nullopt;
  statement.children.back() = body.back().children[0];
  body.back() = std::move(statement);
  return body;
}

}  // namespace

std::vector<Statements> unwrapped_statement(const Case& test_case, const Node& statement) {
  std::vector<Statements> options;
  for (const Node& child : statement.children) {
    const bool defines = statement.kind == Kind::kDef ||
                         (statement.is_opaque() && (statement.name.starts_with("def ") ||
                                                    statement.name.starts_with("class ")));
    if (child.kind == Kind::kBlock && !defines) options.push_back(child.children);
  }
  if (statement.kind == Kind::kIf)
    options.push_back({Node::assign(test_case.fresh_name("v"), statement.children[0])});
  // A branch on a tensor may be there only to break the graph.
  for (size_t arm = 1; statement.kind == Kind::kIf && arm <= 2; ++arm) {
    Statements& taken = options.emplace_back(statement.children[arm].children);
    taken.insert(taken.begin(), Node::of(Kind::kEvaluate, {item_call(statement.children[0])}));
  }
  const bool chooses =
      !statement.children.empty() && statement.children.back().kind == Kind::kConditional;
  for (size_t arm = 1; chooses && arm <= 2; ++arm) {
    const Node& choice = statement.children.back();
    Node taken = statement;
    taken.children.back() = choice.children[arm];
    options.push_back({Node::of(Kind::kEvaluate, {item_call(choice.children[0])}), taken});
  }
  for (size_t i = 0; statement.kind == Kind::kFor && i < kTurns.size(); ++i) {
    Statements& unrolled = options.emplace_back();
    for (const int turn : kTurns[i]) {
      unrolled.push_back(Node::assign(statement.name, item_of(statement.children[0], turn)));
      std::ranges::copy(statement.children[1].children, std::back_inserter(unrolled));
    }
  }
  // Any error may do, to reach the handler.
  if (statement.kind == Kind::kTry) {
    Node plain = statement;
    plain.name = "IndexError";
    plain.children[0].children = {Node::of(Kind::kEvaluate, {item_of({Kind::kList}, 0)})};
    options.push_back({plain});
  }
  // A comprehension may be there only as an inner scope.
  if (statement.assigned_name() != nullptr && statement.children[1].kind == Kind::kComprehension) {
    const Node& list = statement.children[1];
    const Node parameters = Node::of(Kind::kTuple, {Node::variable(list.name)});
    const Node body = Node::of(Kind::kBlock, {Node::of(Kind::kReturn, {list.children[0]})});
    const Node function{Kind::kDef, test_case.fresh_name("g"), {parameters, body}};
    const Node call = Node::of(Kind::kCall, {Node::variable(function.name), Node::literal({})});
    options.push_back({function, Node::assign(*statement.assigned_name(), call)});
  }
  // A call may be there only for what it does.
  if (statement.assigned_name() != nullptr && statement.children[1].kind == Kind::kCall)
    options.push_back({Node::of(Kind::kEvaluate, {statement.children[1]})});
  if (statement.kind == Kind::kUpdate) {
    const Node result{Kind::kApply, statement.name, statement.children, Form::kOperator};
    options.push_back({Node::of(Kind::kAssign, statement.children)});
    options.push_back({Node::of(Kind::kAssign, {statement.children[0], result})});
  }
  if (std::optional<Statements> inlined = with_call_inlined(test_case, statement))
    options.push_back(*std::move(inlined));
  return options;
}

std::vector<Node> unwrapped_expression(const Case& test_case, const Node& expression) {
  std::vector<Node> options;
  if (expression.kind == Kind::kCall) {
    const Statements body = inlined_body(test_case, expression);
    if (body.size() == 1 && body[0].kind == Kind::kReturn) options.push_back(body[0].children[0]);
  }
  for (size_t i = 0; expression.kind == Kind::kComprehension && i < kTurns.size(); ++i) {
    Node& list = options.emplace_back(Node{Kind::kList});
    for (const int turn : kTurns[i]) {
      list.children.push_back(with_variables(
          expression.children[0], {{expression.name, item_of(expression.children[1], turn)}}));
    }
  }
  std::ranges::copy_if(expression.children, std::back_inserter(options), [](const Node& child) {
    return child.kind != Kind::kLiteral && !(child.is_opaque() && child.children.empty());
  });
  // It may only have to be pending while its argument is computed.
  const bool is_abs = expression.kind == Kind::kApply && expression.name == "abs";
  if (is_abs || (expression.kind == Kind::kCall && expression.children.size() == 2))
    options.push_back(Node::of(Kind::kCall, {Node::variable("float"), expression.children.back()}));
  return options;
}

}  // namespace tensorsift
