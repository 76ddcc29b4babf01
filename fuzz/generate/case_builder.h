// A case being written. The reference runs each statement as it is added, on the first call, so
// that the case stays valid and its results informative.
#pragma once

#include <deque>
#include <memory>

#include "fuzz/generate/data.h"
#include "fuzz/generate/profile.h"

namespace tensorsift {

class CaseBuilder {
 public:
  CaseBuilder(const Profile& profile, Choices& choices);

  const Profile& profile;
  Choices& choices;
  // What this case may use; less than the profile's, for an op program.
  Features features;
  DTypeSet dtypes;
  // Every new float tensor requires gradients.
  bool differentiates = false;
  int64_t most_elements = kMostElements;  // Of a new tensor.
  // If set, new tensors are long and mostly of this class.
  std::optional<ValueClass> sweep_class;

  // Operators that this case prefers, and how often it writes. A few operators meet each other
  // in many more ways than all of them do.
  std::vector<const Operator*> theme;
  int write_percent = 12;

  const Dialect& dialect() const { return profile.dialect; }
  std::string fresh_name(const char* prefix);
  ValueClass value_class();
  // Sets `differentiates`, and drops what the dialect does not promise beside it.
  void differentiate();

  // These last only if the next `add` succeeds.
  Node parameter(Node argument, std::string name = "");
  void declare(Node module_statement);

  // Adds the statements if the reference runs them, decides them, and finds them worth running.
  bool add(std::vector<Node> statements);
  bool add(Node statement);
  bool assign(Node value) { return add(Node::assign(fresh_name("v"), std::move(value))); }
  // Adds a statement that must raise, which ends the case.
  bool add_raising(Node statement);
  // Forgets the parameters and declarations since the last `add`.
  void discard();

  // The value of an expression without side effects, if it has one.
  std::optional<Value> peek(const Node& expression);
  // One of the variables whose value `fits`, more likely a recent one.
  std::optional<Node> pick_variable(const std::function<bool(const Value&)>& fits);

  const std::deque<Node>& statements() const { return body_; }
  size_t length() const { return body_.size(); }
  // Whether it is as long as the profile may ask. An op program then takes no more statements.
  bool is_long_enough() const;
  bool has_ended() const { return has_ended_; }
  // Returns whatever no statement has read. The case has one call.
  Case finish();
  // Whether the case that it was finished into, with any sound later calls, is in the language.
  bool holds_as(const Case& finished) const;

 private:
  void replay();
  bool is_worthwhile(const std::vector<Node>& statements, size_t first_use);
  void keep(std::vector<Node> statements);

  std::vector<std::string> parameters_;
  // The interpreter points into these, so they must not move.
  std::deque<Node> arguments_;
  std::deque<Node> preamble_;
  std::deque<Node> body_;
  size_t kept_parameters_ = 0;
  size_t kept_preamble_ = 0;
  std::vector<std::string> variables_;
  std::unique_ptr<Interpreter> interpreter_;
  int names_ = 0;
  bool has_ended_ = false;
};

// False if an integer result is undefined, which frameworks tend to refuse outright, or if most of
// the value is unconstrained.
bool is_informative(const Value& value);

}  // namespace tensorsift
