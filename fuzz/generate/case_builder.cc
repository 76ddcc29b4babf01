#include "fuzz/generate/case_builder.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "reference/language/errors.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

constexpr int64_t kLargestResult = 1200;
// How often a statement is kept although it says little, or repeats what is known.
constexpr int kDullPercent = 8;
constexpr int kDullPercentInSweep = 80;  // Where a result is undefined, a kernel may crash.
constexpr int kKnownPercent = 6;

// How often a value that nothing reads is not returned either, for a compiler to drop.
constexpr int kDeadPercent = 12;

// Whether running it changes nothing but the variable that it assigns.
bool is_pure(const Node& statement) {
  bool pure = statement.assigned_name() != nullptr;
  walk(statement, [&pure](const Node& node) {
    pure &= node.kind != Kind::kCall && node.form != Form::kInplace && node.form != Form::kOut;
  });
  return pure;
}

bool is_returnable(const Value& value, bool allow_plain) {
  if (value.is_sequence()) {
    return (allow_plain || !value.items().empty()) &&
           std::ranges::all_of(value.items(),
                               [&](const Value& item) { return is_returnable(item, allow_plain); });
  }
  return value.is_tensor() || (allow_plain && (value.array || value.kind == Value::Kind::kDType));
}

}  // namespace

bool is_informative(const Value& value) {
  bool informative = true;
  for_each_array(value, [&informative](const Array& array) {
    if (array.dtype == DType::kBool) return;
    const Interval everything = Interval::any_of(array.dtype);
    int64_t blind = 0;
    for (const Element& element : array.storage->elements) {
      const Interval& x = element.real;
      blind += !x.has_numbers || (x.low <= everything.low && x.high >= everything.high);
    }
    informative &= is_integral(array.dtype) ? blind == 0
                                            : 3 * blind <= 2 * std::ssize(array.storage->elements);
  });
  return informative;
}

CaseBuilder::CaseBuilder(const Profile& profile, Choices& choices)
    : profile(profile), choices(choices), features(profile.features), dtypes(profile.dtypes) {
  replay();
}

std::string CaseBuilder::fresh_name(const char* prefix) {
  while (true) {
    std::string name = prefix + std::to_string(names_++);
    if (!interpreter_->frame().variables.contains(name) &&
        !interpreter_->globals().variables.contains(name))
      return name;
  }
}

ValueClass CaseBuilder::value_class() {
  if (differentiates) return draw_smooth_class(choices);
  return sweep_class && choices.percent(75) ? *sweep_class : draw_value_class(choices);
}

void CaseBuilder::differentiate() {
  differentiates = true;
  if (!features.has(Feature::kGradientWrites)) features.remove(Feature::kMutation);
}

void CaseBuilder::replay() {
  interpreter_ = std::make_unique<Interpreter>(dialect(), Gradients::kSkipped, kLargestResult);
  for (const Node& statement : preamble_) interpreter_->execute(statement);
  interpreter_->begin_call();
  for (size_t i = 0; i < parameters_.size(); ++i) interpreter_->bind(parameters_[i], arguments_[i]);
  for (const Node& statement : body_) interpreter_->execute(statement);
}

Node CaseBuilder::parameter(Node argument, std::string name) {
  if (name.empty()) name = fresh_name("x");
  interpreter_->bind(name, argument);
  arguments_.push_back(std::move(argument));
  parameters_.push_back(name);
  return Node::variable(std::move(name));
}

void CaseBuilder::declare(Node module_statement) {
  preamble_.push_back(std::move(module_statement));
  replay();
}

void CaseBuilder::discard() {
  const bool had_declarations = preamble_.size() > kept_preamble_;
  parameters_.resize(kept_parameters_);
  arguments_.resize(kept_parameters_);
  preamble_.resize(kept_preamble_);
  if (had_declarations) replay();
}

std::optional<Value> CaseBuilder::peek(const Node& expression) {
  const Features used = interpreter_->used;
  const size_t uses = interpreter_->applications.size();
  std::optional<Value> value;
  try {
    value = interpreter_->evaluate(expression);
  } catch (const std::runtime_error&) {
    value.reset();
  }
  interpreter_->used = used;
  interpreter_->applications.resize(uses);
  return value;
}

std::optional<Node> CaseBuilder::pick_variable(const std::function<bool(const Value&)>& fits) {
  absl::InlinedVector<const std::string*, 32> fitting;
  for (const std::string& name : variables_) {
    if (fits(interpreter_->frame().variables.at(name))) fitting.push_back(&name);
  }
  if (fitting.empty()) return std::nullopt;
  return Node::variable(*(choices.percent(50) ? fitting.back() : choices.pick(fitting)));
}

bool CaseBuilder::is_worthwhile(const std::vector<Node>& statements, size_t first_use) {
  if (!features.covers(interpreter_->used)) return false;
  const auto& variables = interpreter_->frame().variables;
  for (const Node& statement : statements) {
    const auto assigned = statement.assigned_name() != nullptr
                              ? variables.find(*statement.assigned_name())
                              : variables.end();
    if (assigned == variables.end()) continue;
    bool is_small = true;
    for_each_array(assigned->second, [&](const Array& array) {
      is_small &= array.size() <= kLargestResult && (!differentiates || !is_complex(array.dtype) ||
                                                     features.has(Feature::kComplexGradients));
    });
    if (!is_small || (!is_informative(assigned->second) &&
                      !choices.percent(sweep_class ? kDullPercentInSweep : kDullPercent)))
      return false;
  }
  const std::span<const Application> uses = interpreter_->applications;
  if (profile.steering.is_refused(uses.subspan(first_use))) return false;
  if (profile.steering.is_declined(uses.subspan(first_use)))
    return choices.percent(kDeclinedPercent);
  return !profile.steering.completes_known(uses, first_use) || choices.percent(kKnownPercent);
}

void CaseBuilder::keep(std::vector<Node> statements) {
  const auto note = [this](const std::string& name) {
    if (std::ranges::count(variables_, name) == 0 && interpreter_->frame().variables.contains(name))
      variables_.push_back(name);
  };
  std::for_each(parameters_.begin() + kept_parameters_, parameters_.end(), note);
  kept_parameters_ = parameters_.size();
  kept_preamble_ = preamble_.size();
  bool defines = false;
  for (Node& statement : statements) {
    walk(statement, [&](const Node& node) {
      if (node.assigned_name() != nullptr) note(*node.assigned_name());
      defines |= node.kind == Kind::kDef;
    });
    body_.push_back(std::move(statement));
  }
  // The closures that it made point at where the statement was.
  if (defines) replay();
}

bool CaseBuilder::add(std::vector<Node> statements) {
  const Features used = interpreter_->used;
  const size_t first_use = interpreter_->applications.size();
  if (profile.length > 0 && !features.has(Feature::kPython) &&
      length() + statements.size() > profile.length) {
    discard();
    return false;
  }
  bool accepted = true;
  try {
    for (const Node& statement : statements) interpreter_->execute(statement);
  } catch (const std::runtime_error&) {
    accepted = false;
  }
  if (accepted && is_worthwhile(statements, first_use)) {
    keep(std::move(statements));
    return true;
  }
  discard();
  interpreter_->used = used;
  interpreter_->applications.resize(std::min(first_use, interpreter_->applications.size()));
  if (!std::ranges::all_of(statements, is_pure) || !features.covers(used)) replay();
  return false;
}

bool CaseBuilder::add(Node statement) {
  // A list in braces would copy the tree.
  std::vector<Node> statements;
  statements.push_back(std::move(statement));
  return add(std::move(statements));
}

bool CaseBuilder::is_long_enough() const {
  if (profile.length == 0 || !features.has(Feature::kPython))
    return length() >= std::max(profile.length, 1);
  // A statement of a snippet may hold no operator, or many.
  const Case so_far{.preamble = {preamble_.begin(), preamble_.end()},
                    .body = {body_.begin(), body_.end()}};
  return so_far.statement_count() >= profile.length;
}

bool CaseBuilder::add_raising(Node statement) {
  try {
    interpreter_->execute(statement);
  } catch (const Raises&) {
    has_ended_ = features.has(Feature::kErrors) && features.covers(interpreter_->used);
  } catch (const std::runtime_error&) {
    has_ended_ = false;
  }
  if (!has_ended_) {
    discard();
    replay();
    return false;
  }
  if (statement.assigned_name() != nullptr) {
    body_.push_back(statement);
    statement = Node::of(Kind::kReturn, {Node::variable(*statement.assigned_name())});
  }
  body_.push_back(std::move(statement));
  kept_parameters_ = parameters_.size();
  return true;
}

Case CaseBuilder::finish() {
  discard();
  Case result{.preamble = {preamble_.begin(), preamble_.end()},
              .parameters = parameters_,
              .body = {body_.begin(), body_.end()},
              .calls = {{arguments_.begin(), arguments_.end()}}};
  if (has_ended_) return result;
  absl::flat_hash_map<std::string, int> reads;
  walk_code(result, [&reads](const Node& node) {
    if (node.kind == Kind::kVariable) ++reads[node.name];
    if (node.assigned_name() != nullptr) --reads[*node.assigned_name()];
  });
  std::vector<Node> returned;
  for (const std::string& name : variables_) {
    if (!is_returnable(interpreter_->frame().variables.at(name),
                       features.has(Feature::kPlainResults)))
      continue;
    const bool is_parameter = std::ranges::count(parameters_, name) > 0;
    const bool is_last = &name == &variables_.back();
    if (is_parameter ? (is_last && returned.empty()) || choices.percent(3)
                     : is_last || choices.percent(reads[name] == 0 ? 100 - kDeadPercent : 15)) {
      returned.push_back(Node::variable(name));
    }
  }
  if (!returned.empty()) {
    result.body.push_back(Node::of(
        Kind::kReturn, {returned.size() == 1 ? returned[0] : Node::of(Kind::kTuple, returned)}));
  }
  return without_unused_parameters(std::move(result));
}

bool CaseBuilder::holds_as(const Case& finished) const {
  // The reference has run every call of a plain program by now. It has not run what Python returns,
  // a backward pass, or draws that depend on the order of the calls.
  const Features used = interpreter_->used;
  if (finished.is_program() && profile.features.covers(used) && !has_ended_ &&
      !used.has(Feature::kGradients) && !used.has(Feature::kRandom) &&
      !features.has(Feature::kPython))
    return true;
  const std::optional<Evaluation> evaluation =
      try_evaluate(finished, dialect(), {.gradients = Gradients::kSkipped});
  return evaluation && profile.features.covers(evaluation->used);
}

}  // namespace tensorsift
