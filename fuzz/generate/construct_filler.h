// Fills the holes of the Python grammar's templates.
#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/generate/profile.h"
#include "grammar/grammar.h"

namespace tensorsift {

// Operations below that of an observation.
inline constexpr int kDeepestOperand = 2;

class ConstructFiller {
 public:
  // It may add statements to `test_case`, and reads its variables. A pure case has no tensors.
  ConstructFiller(const Profile& profile, Choices& choices, Case& test_case, bool is_pure);

  // Whether a case of this kind, on this Python, may have it.
  bool allows(const Template& form) const;
  // That template with operands, and often as the operand of another.
  Node observation_of(const Template& form);
  Node operand(const std::string& type, int depth, bool is_outside);
  // Gives its variable. It gets a handler, as nobody knows yet whether it raises.
  Node observe(Node value);

 private:
  enum class Use : uint8_t { kUsual, kUnion, kAny };

  bool fits(const Production& production, bool is_outside);
  std::optional<Production> draw(const std::string& type, bool is_outside,
                                 const std::function<bool(const Template&)>& is_wanted);
  std::optional<Node> variable_of(const std::string& type);
  Node from_outside(const std::string& type, int depth);
  Node written_operand(const std::string& type, int depth);
  Node filled(const Production& production, int depth, bool is_outside);
  Node slightly_changed(Node value);
  std::optional<Node> consumed(const Node& value, Use use);
  Node used(const Node& value);

  const Profile& profile_;
  const Grammar& grammar_;
  Choices& choices_;
  Case& case_;
  bool is_pure_;
};

}  // namespace tensorsift
