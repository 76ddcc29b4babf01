#include "targets/printing/recipe.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "targets/printing/python_code.h"

namespace tensorsift {
namespace {

using Json = nlohmann::json;
using Kind = Node::Kind;

// Writes steps, each of which adds one value to a list that later ones refer to by position.
class Steplist {
 public:
  Steplist(const Dialect& dialect, std::vector<std::string> given)
      : dialect_(dialect), names_(std::move(given)) {}

  void add_value(const std::string& name, const Node& expression) {
    add(name, expression,
        [&](CodePrinter& code) { code.line(1, "return " + code.expression(expression)); });
  }

  void add_effect(const Node& statement) {
    add("", statement, [&](CodePrinter& code) { code.statement(statement, 1); });
  }

  // Nothing if a step binds a name by itself, or uses one from elsewhere, such as a global.
  std::optional<Json> take() {
    return is_closed_ ? std::optional<Json>(std::move(steps_)) : std::nullopt;
  }

 private:
  template <typename Print>
  void add(const std::string& name, const Node& node, const Print& print) {
    walk(node, [this](const Node& part) { is_closed_ &= part.kind != Kind::kComprehension; });
    Holes holes;
    CodePrinter code(dialect_, &holes);
    print(code);
    std::string text = "def step(";
    Json::array_t positions;
    for (const std::string& variable : holes.variables) {
      const auto latest = std::find(names_.rbegin(), names_.rend(), variable);
      is_closed_ &= latest != names_.rend();
      absl::StrAppend(&text, "v", positions.size(), ",");
      positions.emplace_back(names_.rend() - latest - 1);
    }
    for (size_t i = 0; i < holes.constants.size(); ++i) absl::StrAppend(&text, "c", i, ",");
    absl::StrAppend(&text, "):\n", code.text());
    Json::array_t step;
    step.reserve(3);
    step.emplace_back(std::move(text));
    step.emplace_back(std::move(positions));
    step.emplace_back(std::move(holes.constants));
    steps_.emplace_back(std::move(step));
    names_.push_back(name);
  }

  const Dialect& dialect_;
  std::vector<std::string> names_;
  Json::array_t steps_;
  bool is_closed_ = true;
};

std::optional<Json> steps_of_call(const Case& test_case, const Call& call, const Dialect& dialect) {
  Steplist steps(dialect, {});
  for (size_t i = 0; i < call.size(); ++i) steps.add_value(test_case.parameters[i], call[i]);
  return steps.take();
}

// The last step gives the result.
std::optional<Json> steps_of_body(const Case& program, const Dialect& dialect) {
  Steplist steps(dialect, program.parameters);
  for (const Node& statement : program.body) {
    if (const std::string* name = statement.assigned_name()) {
      steps.add_value(*name, statement.children[1]);
    } else if (statement.kind == Kind::kReturn) {
      steps.add_value("", statement.children[0]);
      return steps.take();
    } else if (statement.kind == Kind::kEvaluate || statement.children[0].kind == Kind::kItem) {
      steps.add_effect(statement);
    } else {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

Json recipe_of(const Case& test_case, const Dialect& dialect, Steps steps, Body body) {
  Json::array_t calls;
  for (const Call& call : test_case.calls) {
    std::optional<Json> arguments = steps_of_call(test_case, call, dialect);
    if (!arguments) return print_snippet(test_case, dialect, steps);
    calls.push_back(*std::move(arguments));
  }
  Json recipe;
  recipe["header"] = python_header(dialect, std::nullopt);
  recipe["calls"] = std::move(calls);
  std::optional<Json> statements = body == Body::kAnyForm && test_case.is_program()
                                       ? steps_of_body(test_case, dialect)
                                       : std::nullopt;
  if (statements) {
    recipe["body"] = *std::move(statements);
    recipe["differentiate"] = differentiated_positions(test_case, dialect);
  } else {
    CodePrinter code(dialect);
    code.definitions(test_case, steps);
    recipe["source"] = python_header(dialect, code.text()) + code.text();
  }
  return recipe;
}

}  // namespace tensorsift
