#include "reference/interpreter/interpreter.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "reference/interpreter/attributes.h"
#include "reference/interpreter/subscript.h"
#include "reference/language/errors.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

constexpr int kDeepestCall = 20;
constexpr int64_t kMostSteps = 20000;
// New arrays use up steps too, which bounds a call to about five million elements, or 500 MB.
constexpr int64_t kElementsPerStep = 256;

const Operator& operator_of(const Node& node) {
  const Operator* row = find_operator(node.name);
  require_modelled(row != nullptr, "an unknown operator");
  return *row;
}

bool holds_a_tensor(const Value& value) {
  return value.is_tensor() ||
         (value.is_sequence() && std::ranges::any_of(value.items(), &Value::is_tensor));
}

bool is_tensor_operator(const Application& use) {
  return find_operator(use.name) != nullptr &&
         std::ranges::count(use.operands, Container::kTensor, &OperandClass::container) > 0;
}

std::set<std::string> locals_of(const Node& definition) {
  std::set<std::string> assigned;
  std::set<std::string> declared;
  walk(definition, [&](const Node& node) {
    if (node.kind == Kind::kGlobal || node.kind == Kind::kNonlocal) declared.insert(node.name);
    if (node.stored_name() != nullptr) assigned.insert(*node.stored_name());
  });
  for (const std::string& name : declared) assigned.erase(name);
  return assigned;
}

}  // namespace

std::string Application::key() const {
  const auto format = [](std::string* out, const OperandClass& operand) {
    out->append(name_of(operand.container)).append(":").append(name_of(category_of(operand.dtype)));
  };
  return name + (form == Form::kInplace ? "_(" : "(") + absl::StrJoin(operands, ", ", format) + ")";
}

Interpreter::Interpreter(const Dialect& dialect, Gradients gradients, int64_t most_elements)
    : setting_{.dialect = dialect, .most_elements = most_elements},
      gradients_(gradients),
      scopes_(1),
      scope_(&scopes_.front()) {}

void Interpreter::begin_call() {
  scope_ = &scopes_.emplace_back(Scope{.parent = &scopes_.front()});
  tape_ = {};
  setting_.tape = nullptr;
  statement_index = -1;
  steps_ = 0;
  ++calls_begun_;
  first_use_of_call_ = applications.size();
}

const Value& Interpreter::bind(const std::string& parameter, const Node& argument) {
  require_modelled(!scope_->variables.contains(parameter), "a repeated parameter");
  const Value value = evaluate(argument);
  if (!value.is_tensor()) used.add(Feature::kPlainArguments);
  walk(argument, [&](const Node& node) {
    if (node.kind == Kind::kVariable) used.add(Feature::kSharedArguments);
    require_modelled(
        !node.value.array || !node.value.array->requires_grad || &node.value == &argument.value,
        "a view of an argument that requires gradients");
  });
  if (argument.kind == Kind::kLiteral && value.is_tensor() && value.array->requires_grad) {
    const DType dtype = value.array->dtype;
    const bool has_parts =
        is_complex(dtype) && setting_.dialect.features.has(Feature::kComplexGradients);
    require_modelled(is_float(dtype) || has_parts, "gradients of a non-float tensor");
    used.add(Feature::kGradients);
    setting_.tape = &tape_;
    value.array->storage->is_differentiated = true;
    if (gradients_ == Gradients::kComputed) {
      value.array->for_each([&](Element& element) {
        tape_.track(element.real, component_of(dtype));
        if (has_parts) tape_.track(element.imag, component_of(dtype));
      });
    }
  }
  return scope_->variables[parameter] = value;
}

void Interpreter::note(const Node& node, std::string name, Form form,
                       std::span<const Value> operands) {
  Application application{&node, std::move(name), form, {}, statement_index};
  if (form == Form::kInplace || form == Form::kOut) {
    used.add(Feature::kMutation);
    used.add(Feature::kInPlaceOperators);
  }
  bool has_tensor = false;
  bool has_numpy = form == Form::kNumpy;
  for (const Value& operand : operands) {
    for_each_array(operand, [&](const Array& array) {
      application.operands.push_back({array.container, array.dtype});
      has_tensor |= array.container == Container::kTensor;
      has_numpy |=
          array.container == Container::kNumpyScalar || array.container == Container::kNdarray;
    });
  }
  if (has_numpy && !has_tensor) used.add(Feature::kNumpyArithmetic);
  applications.push_back(std::move(application));
}

const Value* Interpreter::lookup(const std::string& name) const {
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->parent) {
    const auto found = scope->variables.find(name);
    if (found != scope->variables.end()) return &found->second;
  }
  return nullptr;
}

Value Interpreter::evaluate(const Node& expression) {
  Value value = evaluate_unobserved(expression);
  if (expression.kind == Kind::kApply || expression.kind == Kind::kLiteral) {
    for_each_array(value, [this](const Array& array) {
      if (array.storage.use_count() == 1)
        steps_ += std::ssize(array.storage->elements) / kElementsPerStep;
    });
    require_modelled(steps_ < kMostSteps, "a long computation");
  }
  if (on_value) on_value(expression, value);
  return value;
}

std::vector<Value> Interpreter::evaluate_all(std::span<const Node> expressions) {
  std::vector<Value> values;
  values.reserve(expressions.size());
  for (const Node& expression : expressions) values.push_back(evaluate(expression));
  return values;
}

Value Interpreter::evaluate_unobserved(const Node& node) {
  switch (node.kind) {
    case Kind::kLiteral:
      for_each_array(node.value, [this](const Array& array) {
        require_modelled(
            array.container != Container::kTensor || setting_.dialect.dtypes.contains(array.dtype),
            "a dtype that the framework lacks");
      });
      require_modelled(node.value.kind != Value::Kind::kOther, "a value of an unknown type");
      return node.value.is_scalar() ? node.value : node.value.deep_copy();
    case Kind::kVariable: {
      const Value* value = lookup(node.name);
      require_modelled(value != nullptr, "a variable that is not defined");
      return *value;
    }
    case Kind::kApply:
      return apply_operator(node);
    case Kind::kTuple:
      return Value::tuple(evaluate_all(node.children));
    case Kind::kList:
      return Value::of(Value::Kind::kList, evaluate_all(node.children));
    case Kind::kSlice:
      return Value::of(Value::Kind::kSlice, evaluate_all(node.children));
    case Kind::kItem: {
      const std::vector<Value> parts = evaluate_all(node.children);
      if (parts[0].array) note(node, "[]", Form::kOperator, {parts.data(), 1});
      return get_item(parts[0], parts[1], setting_);
    }
    case Kind::kAttribute: {
      const Value base = evaluate(node.children[0]);
      if (base.array) note(node, "." + node.name, Form::kMethod, {&base, 1});
      return read_attribute(base, node.name, setting_.dialect);
    }
    case Kind::kCall:
      return call(node);
    case Kind::kConditional:
      return evaluate(node.children[condition(node.children[0]) ? 1 : 2]);
    case Kind::kNot:
      return Value::boolean(!condition(node.children[0]));
    case Kind::kComprehension:
      return comprehend(node);
    default:
      throw Unmodelled("a statement where an expression is needed");
  }
}

Value Interpreter::apply_operator(const Node& node) {
  const Operator& row = operator_of(node);
  const std::vector<Value> arguments = evaluate_all(node.children);
  absl::InlinedVector<Value, 3> operands;
  for (size_t i = 0; i < std::min(arguments.size(), row.parameters.size()); ++i) {
    const Role role = row.parameters[i].role;
    const bool is_tensor_attribute = is_mutable(role) && holds_a_tensor(arguments[i]);
    if (is_tensor_attribute) {
      require_modelled(setting_.dialect.features.has(Feature::kTensorAttributes),
                       "a tensor for a plain value");
      used.add(Feature::kDataShapes);
    }
    // Axes and sizes say little about a fault, unless NumPy scalars or tensors stand for them.
    if (!is_plain(role) || arguments[i].is(Container::kNumpyScalar) || is_tensor_attribute)
      operands.push_back(arguments[i]);
  }
  note(node, node.name, node.form, operands);
  if (row.shape_depends_on_data) used.add(Feature::kDataShapes);
  return row.is_random ? apply_random(node, arguments) : apply(row, node.form, arguments, setting_);
}

// The generator's state follows from `applications`, so dropping those also undoes their draws.
Value Interpreter::apply_random(const Node& node, std::span<const Value> arguments) {
  used.add(Feature::kRandom);
  const uint64_t taken = std::ranges::count(std::span(applications).subspan(first_use_of_call_),
                                            true, &Application::took_stream);
  GlobalGenerator generator{{calls_begun_, taken}, setting_.dialect.features.has(Feature::kPhilox)};
  Setting setting = setting_;
  setting.generator = calls_begun_ > 0 ? &generator : nullptr;
  Value result = apply(operator_of(node), node.form, arguments, setting);
  applications.back().took_stream = generator.next.number > taken;
  return result;
}

Value Interpreter::call(const Node& node) {
  const Node& callee = node.children[0];
  const auto argument_nodes = std::span(node.children).subspan(1);
  if (callee.kind == Kind::kAttribute) {
    const Value base = evaluate(callee.children[0]);
    if (base.array) note(node, "." + callee.name + "()", Form::kMethod, {&base, 1});
    return call_method(base, callee.name, evaluate_all(argument_nodes), setting_.dialect, used);
  }
  require_modelled(callee.kind == Kind::kVariable, "a call of an expression");
  const Value* function = lookup(callee.name);
  require_modelled(function == nullptr || function->closure, "a call of a non-function");
  const auto closure = function != nullptr ? function->closure : nullptr;
  const std::vector<Value> arguments = evaluate_all(argument_nodes);
  if (closure) return call_closure(*closure, arguments);
  if (!arguments.empty() && arguments[0].array) note(node, callee.name, Form::kFunction, arguments);
  return call_builtin(callee.name, arguments, used);
}

Value Interpreter::call_closure(const Closure& closure, std::span<const Value> arguments) {
  const std::vector<Node>& parameters = closure.definition->children[0].children;
  // A parameter's `value` is its default.
  require_modelled(arguments.size() <= parameters.size() &&
                       std::ranges::all_of(std::span(parameters).subspan(arguments.size()),
                                           &Value::is_scalar, &Node::value),
                   "the wrong number of arguments");
  require_modelled(depth_ < kDeepestCall, "deep recursion");
  const absl::Cleanup leave = [this, caller = scope_] {
    scope_ = caller;
    --depth_;
  };
  ++depth_;
  scope_ = &scopes_.emplace_back(Scope{.parent = closure.scope});
  for (size_t i = 0; i < parameters.size(); ++i)
    scope_->variables[parameters[i].name] =
        i < arguments.size() ? arguments[i] : parameters[i].value;
  // An assignment makes its name local to the whole function, even if it never runs.
  for (const std::string& name : locals_of(*closure.definition))
    require_modelled(scope_->variables.contains(name) || lookup(name) == nullptr,
                     "a local variable that hides an outer one");
  return execute(closure.definition->children[1]).value_or(Value{});
}

Value Interpreter::comprehend(const Node& node) {
  const absl::Cleanup leave = [this, outer = scope_] { scope_ = outer; };
  scope_ = &scopes_.emplace_back(Scope{.parent = scope_});
  std::vector<Value> items;
  loop(node, node.children[1], [&] {
    items.push_back(evaluate(node.children[0]));
    return std::nullopt;
  });
  return Value::of(Value::Kind::kList, std::move(items));
}

bool Interpreter::condition(const Node& node) {
  const Value value = evaluate(node);
  if (value.is_tensor()) used.add(Feature::kTensorValues);
  return value.to_bool();
}

std::optional<Value> Interpreter::loop(const Node& node, const Node& iterable,
                                       const std::function<std::optional<Value>()>& body) {
  const Value items = evaluate(iterable);
  require_modelled(items.is_sequence() || (items.kind == Value::Kind::kOther && items.collection),
                   "a loop over this value");
  // By position, as the body may lengthen the list.
  for (size_t i = 0; i < items.items().size(); ++i) {
    require_modelled(++steps_ < kMostSteps, "a long computation");
    store(Node::variable(node.name), items.items()[i]);
    if (auto returned = body()) return returned;
  }
  return std::nullopt;
}

std::optional<Value> Interpreter::attempt(const Node& node) {
  used.add(Feature::kExceptions);
  const size_t first_use = applications.size();
  // A framework may refuse an operator that the reference runs, and this handler would hide that.
  const auto require_no_operator = [&] {
    const bool is_lookup =
        node.name == "KeyError" || node.name == "IndexError" || node.name == "AttributeError";
    require_modelled(is_lookup || std::ranges::none_of(std::span(applications).subspan(first_use),
                                                       is_tensor_operator),
                     "an operator under a handler that would catch its refusal");
  };
  try {
    std::optional<Value> returned = execute(node.children[0]);
    require_no_operator();
    return returned;
  } catch (const Raises& error) {
    if (error.python_class == node.name) require_no_operator();
    if (node.name != "Exception") {
      require_modelled(!error.python_class.empty() && node.name != "LookupError" &&
                           node.name != "ArithmeticError" && node.name != "BaseException",
                       "a handler for an error whose class is not promised");
      if (error.python_class != node.name) throw;
    }
  }
  return execute(node.children[1]);
}

void Interpreter::update_target(const Node& node) {
  const Node& target = node.children[0];
  // Python evaluates the target's parts once; without calls in them, twice is the same.
  walk(target, [](const Node& part) {
    require_modelled(part.kind != Kind::kCall && part.kind != Kind::kApply,
                     "an update of a computed target");
  });
  const std::vector<Value> operands = evaluate_all(node.children);
  const bool in_place =
      operands[0].is_tensor() && setting_.dialect.updates_in_place(operator_of(node));
  note(node, node.name, in_place ? Form::kInplace : Form::kOperator, operands);
  store(target, update(operator_of(node), operands[0], operands[1], setting_));
}

void Interpreter::store(const Node& target, const Value& value) {
  if (target.kind == Kind::kVariable) {
    const auto outside = scope_->declared_outside.find(target.name);
    Scope& owner = outside == scope_->declared_outside.end() ? *scope_ : *outside->second;
    // Python would make the name local throughout the function, also before this assignment.
    require_modelled(owner.variables.contains(target.name) || lookup(target.name) == nullptr,
                     "a local variable that hides an outer one");
    owner.variables[target.name] = value;
  } else if (target.kind == Kind::kTuple) {
    require_modelled(value.is_sequence(), "unpacking this value");
    // A copy, as a target may be an item of this very list.
    const std::vector<Value> items(value.items().begin(), value.items().end());
    raise_unless(items.size() == target.children.size(), "unpacking another number of values",
                 "ValueError");
    for (size_t i = 0; i < items.size(); ++i) store(target.children[i], items[i]);
  } else if (target.kind == Kind::kItem) {
    const std::vector<Value> parts = evaluate_all(target.children);
    require_modelled(!value.collection, "a collection stored in another");
    if (parts[0].array) note(target, "[]=", Form::kOperator, std::array{parts[0], value});
    used.add(parts[0].array ? Feature::kMutation : Feature::kSideEffects);
    set_item(parts[0], parts[1], value, setting_);
  } else {
    require_modelled(target.kind == Kind::kAttribute && !value.collection,
                     "an assignment to this target");
    const Value base = evaluate(target.children[0]);
    require_modelled(base.kind == Value::Kind::kObject, "an attribute set on this value");
    used.add(Feature::kSideEffects);
    base.collection->set(target.name, value);
  }
}

std::optional<Value> Interpreter::execute(const Node& node) {
  require_modelled(++steps_ < kMostSteps, "a long computation");
  switch (node.kind) {
    case Kind::kAssign:
      store(node.children[0], evaluate(node.children[1]));
      break;
    case Kind::kUpdate:
      update_target(node);
      break;
    case Kind::kEvaluate:
      evaluate(node.children[0]);
      break;
    case Kind::kIf:
      return execute(node.children[condition(node.children[0]) ? 1 : 2]);
    case Kind::kFor:
      return loop(node, node.children[0], [&] { return execute(node.children[1]); });
    case Kind::kTry:
      return attempt(node);
    case Kind::kDef:
      // Python refuses such a function even if nothing calls it.
      walk(node, [this](const Node& inner) {
        require_modelled(
            inner.kind != Kind::kNonlocal ||
                (lookup(inner.name) != nullptr && !globals().variables.contains(inner.name)),
            "a declaration of a variable that is not there");
      });
      scope_->variables[node.name] = {.kind = Value::Kind::kFunction,
                                      .closure = std::make_shared<Closure>(&node, scope_)};
      break;
    case Kind::kGlobal:
    case Kind::kNonlocal: {
      Scope* owner = scope_->parent;
      while (owner != nullptr && !owner->variables.contains(node.name)) owner = owner->parent;
      require_modelled(
          owner != nullptr && (owner->parent == nullptr) == (node.kind == Kind::kGlobal),
          "a declaration of a variable that is not there");
      if (node.kind == Kind::kGlobal) used.add(Feature::kSideEffects);
      scope_->declared_outside[node.name] = owner;
      break;
    }
    case Kind::kReturn:
      return evaluate(node.children[0]);
    case Kind::kBlock:
      for (const Node& statement : node.children) {
        if (auto returned = execute(statement)) return returned;
      }
      break;
    default:
      throw Unmodelled("an expression where a statement is needed");
  }
  return std::nullopt;
}

}  // namespace tensorsift
