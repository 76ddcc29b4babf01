#include "reference/interpreter/evaluation.h"

#include <algorithm>

#include "reference/language/errors.h"

namespace tensorsift {
namespace {

using Status = CallRecord::Status;

// The same cotangent as the worker's. It is not uniform, so a permuted gradient shows.
Wide cotangent(int64_t index) { return (1 + index % 7) / 4.0L; }

std::vector<Value> gradients_of(const CallRecord& record, Tape& tape) {
  for_each_array(record.result, [&tape](const Array& array) {
    int64_t index = 0;
    array.for_each([&](const Element& element) { tape.seed(element.real, cotangent(index++)); });
  });
  tape.backpropagate();
  std::vector<Value> gradients;
  for (const Value& argument : record.arguments) {
    Value& gradient = gradients.emplace_back();
    if (!argument.is_tensor() || !argument.array->requires_grad) continue;
    gradient = argument.deep_copy();
    for (Element& element : gradient.array->storage->elements) {
      element.real = tape.gradient_of(element.real);
      if (is_complex(gradient.array->dtype)) element.imag = tape.gradient_of(element.imag);
    }
  }
  return gradients;
}

// Later calls may change a global list that this value holds; its arrays stay the same objects.
Value with_own_collections(const Value& value) {
  require_modelled(value.kind != Value::Kind::kFunction && value.kind != Value::Kind::kOther &&
                       value.kind != Value::Kind::kSlice,
                   "a result that cannot be compared");
  if (!value.collection) return value;
  std::vector<Value> items;
  for (const Value& item : value.items()) items.push_back(with_own_collections(item));
  return Value::of(value.kind, std::move(items), value.collection->keys);
}

Value data_of(const Scope& globals) {
  Value data = Value::of(Value::Kind::kDict, {});
  for (const auto& [name, value] : globals.variables) {
    if (!value.closure) data.collection->set(name, with_own_collections(value));
  }
  for_each_array(
      data, [](const Array& array) { require_modelled(array.is_scalar(), "a global tensor"); });
  return data;
}

bool holds_only_tensors(const Value& value) {
  return value.is_tensor() ||
         (value.is_sequence() && std::ranges::all_of(value.items(), holds_only_tensors));
}

// Taking a part is the only step on complex numbers whose gradient the tape knows.
bool computes_on_complex_numbers(const Application& use) {
  return use.name != "real" && use.name != "imag" &&
         std::ranges::any_of(use.operands, is_complex, &OperandClass::dtype);
}

CallRecord run_call(const Case& test_case, int call, Interpreter& interpreter,
                    const EvaluationHooks& hooks) {
  CallRecord record;
  interpreter.begin_call();
  try {
    for (size_t i = 0; i < test_case.parameters.size(); ++i) {
      record.arguments.push_back(
          interpreter.bind(test_case.parameters[i], test_case.calls[call][i]));
    }
  } catch (const Raises&) {
    throw Unmodelled("an argument that cannot be built");
  }
  for (const Node& statement : test_case.body) {
    ++interpreter.statement_index;
    if (hooks.before_statement)
      hooks.before_statement(call, interpreter.statement_index, interpreter.frame());
    if (const auto returned = interpreter.execute(statement)) {
      record.result = with_own_collections(*returned);
      break;
    }
  }
  if (!holds_only_tensors(record.result)) interpreter.used.add(Feature::kPlainResults);
  for (Value& argument : record.arguments) argument = with_own_collections(argument);
  record.globals = data_of(interpreter.globals());
  if (interpreter.tape() != nullptr) {
    bool is_real = std::ranges::none_of(interpreter.applications, computes_on_complex_numbers);
    for_each_array(record.result, [&](const Array& array) { is_real &= !is_complex(array.dtype); });
    require_modelled(is_real, "a gradient through complex numbers");
    if (hooks.gradients == Gradients::kComputed)
      record.gradients = gradients_of(record, *interpreter.tape());
  }
  return record;
}

}  // namespace

bool has_raised(const std::vector<CallRecord>& calls) {
  return std::ranges::count(calls, Status::kRaised, &CallRecord::status) > 0;
}

bool Evaluation::is_inconclusive() const {
  return std::ranges::count(calls, Status::kUndecided, &CallRecord::status) > 0;
}

Evaluation evaluate(const Case& test_case, const Dialect& dialect, const EvaluationHooks& hooks) {
  require_modelled(!test_case.is_python(), "the Python grammar");
  require_modelled(!test_case.is_catalogued, "a catalogue's operators");
  Interpreter interpreter(dialect, hooks.gradients);
  try {
    for (const Node& statement : test_case.preamble) interpreter.execute(statement);
  } catch (const std::runtime_error& error) {
    throw Unmodelled(error.what());
  }
  const bool shares_state = !data_of(interpreter.globals()).items().empty();
  Evaluation evaluation;
  bool state_is_known = true;
  for (int call = 0; call < test_case.calls.size(); ++call) {
    CallRecord& record = evaluation.calls.emplace_back(CallRecord{Status::kUndecided});
    if (!state_is_known) continue;
    if (hooks.on_value) {
      interpreter.on_value = [&](const Node& node, const Value& value) {
        hooks.on_value(call, node, value);
      };
    }
    try {
      record = run_call(test_case, call, interpreter, hooks);
    } catch (const Raises& error) {
      record = {.status = Status::kRaised,
                .error = {.type = error.python_class, .message = error.what()}};
      interpreter.used.add(Feature::kErrors);
    } catch (const Undecided& error) {
      record.error.message = error.what();
    }
    // A compiler may raise before, or after, the side effects that precede an error.
    state_is_known = !shares_state || record.status == Status::kReturned;
  }
  evaluation.used = interpreter.used;
  if (!test_case.is_program()) evaluation.used.add(Feature::kPython);
  if (test_case.dynamic) evaluation.used.add(Feature::kDynamicShapes);
  evaluation.applications = std::move(interpreter.applications);
  return evaluation;
}

std::optional<Evaluation> try_evaluate(const Case& test_case, const Dialect& dialect,
                                       const EvaluationHooks& hooks) try {
  return evaluate(test_case, dialect, hooks);
} catch (const Unmodelled&) {
  return std::nullopt;
}

}  // namespace tensorsift
