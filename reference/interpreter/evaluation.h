// Runs a whole case on the reference: what each call is allowed to do.
#pragma once

#include "reference/interpreter/interpreter.h"

namespace tensorsift {

struct Error {
  std::string type;
  std::vector<std::string> bases;
  std::string message;
  std::string where;
  bool is_documented = false;  // A compiler says that it does not support the program.
};

// What one call did, or may do. Arrays that share a storage share memory.
struct CallRecord {
  enum class Status : uint8_t { kReturned, kRaised, kUndecided };
  Status status = Status::kReturned;
  Value result;
  Error error;
  bool raised_in_backward = false;  // It then has a result too.
  std::vector<Value> arguments;     // After the call.
  Value globals;                    // A dict.
  // One per argument, if any requires them; and then perhaps a dict, for a model's parameters.
  std::vector<Value> gradients;
  std::vector<Value> steps;  // What each statement of the body assigned, if asked for.
};

bool has_raised(const std::vector<CallRecord>& calls);

class Evidence;

struct Evaluation {
  std::vector<CallRecord> calls;
  Features used;
  // These point into the case.
  std::vector<Application> applications;
  // Set by the measured oracle, whose calls are what eager did.
  std::shared_ptr<Evidence> evidence;

  bool is_inconclusive() const;
};

struct EvaluationHooks {
  std::function<void(int call, const Node& expression, const Value& value)> on_value;
  // Called before each statement of the body, with the variables as they then are.
  std::function<void(int call, int statement, const Scope& frame)> before_statement;
  Gradients gradients = Gradients::kComputed;
};

// Throws Unmodelled if the case is outside the language of this dialect.
Evaluation evaluate(const Case& test_case, const Dialect& dialect,
                    const EvaluationHooks& hooks = {});
std::optional<Evaluation> try_evaluate(const Case& test_case, const Dialect& dialect,
                                       const EvaluationHooks& hooks = {});

}  // namespace tensorsift
