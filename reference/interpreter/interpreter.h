// The eager reference interpreter: runs statements on enclosures.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "reference/interpreter/apply.h"

namespace tensorsift {

struct OperandClass {
  Container container;
  DType dtype;
};

// One use of an operator, attribute or subscript, with the kinds of its operands.
struct Application {
  const Node* node;
  std::string name;  // "add", ".size", ".size()", "[]" or "[]=".
  Form form;
  std::vector<OperandClass> operands;
  int statement;             // Which statement of the body was running.
  bool took_stream = false;  // From the global generator.

  // As in "add(tensor:float, numpy:int)": the part of a signature that this use makes.
  std::string key() const;
};

struct Scope {
  // Alphabetical. Names are so short that a loop takes less time than a call of memcmp.
  struct NameOrder {
    bool operator()(const std::string& a, const std::string& b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };

  std::map<std::string, Value, NameOrder> variables;
  std::map<std::string, Scope*> declared_outside;
  Scope* parent = nullptr;
};

struct Closure {
  const Node* definition;
  Scope* scope;
};

// Whether gradients are worked out, or it is only checked that the language has them.
enum class Gradients : bool { kComputed, kSkipped };

// Throws Raises, Undecided or Unmodelled. The nodes that it runs must outlive it.
class Interpreter {
 public:
  explicit Interpreter(const Dialect& dialect, Gradients gradients = Gradients::kComputed,
                       int64_t most_elements = kMaxElements);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  // Leaves module level, or the previous call, for a new frame of `f`. The nth call has seed n.
  void begin_call();
  // Evaluates an argument into the frame. A tensor that requires gradients goes on the tape.
  const Value& bind(const std::string& parameter, const Node& argument);
  // Gives the value of a `return`, if the statement reached one.
  std::optional<Value> execute(const Node& statement);
  Value evaluate(const Node& expression);

  const Scope& frame() const { return *scope_; }
  const Scope& globals() const { return scopes_.front(); }
  Tape* tape() const { return setting_.tape; }

  Features used;
  std::vector<Application> applications;
  int statement_index = -1;
  // Told the value of each expression, if set.
  std::function<void(const Node&, const Value&)> on_value;

 private:
  Value evaluate_unobserved(const Node& expression);
  std::vector<Value> evaluate_all(std::span<const Node> expressions);
  Value apply_operator(const Node& node);
  Value apply_random(const Node& node, std::span<const Value> arguments);
  Value call(const Node& node);
  Value call_closure(const Closure& closure, std::span<const Value> arguments);
  Value comprehend(const Node& node);
  bool condition(const Node& node);
  std::optional<Value> loop(const Node& node, const Node& iterable,
                            const std::function<std::optional<Value>()>& body);
  std::optional<Value> attempt(const Node& node);
  void update_target(const Node& node);
  void store(const Node& target, const Value& value);
  const Value* lookup(const std::string& name) const;
  void note(const Node& node, std::string name, Form form, std::span<const Value> operands);

  Setting setting_;
  Gradients gradients_;
  Tape tape_;
  std::deque<Scope> scopes_;
  Scope* scope_;
  int depth_ = 0;
  uint64_t calls_begun_ = 0;
  size_t first_use_of_call_ = 0;
  int64_t steps_ = 0;
};

}  // namespace tensorsift
