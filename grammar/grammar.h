// A typed grammar of Python, from which cases are made that the reference cannot interpret.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <span>

#include "grammar/templates.h"
#include "reference/dialects/dialect.h"

namespace tensorsift {

// The types whose lines take an operand of any type, X. A node of the first four has that type.
inline constexpr const char* kWrapperType = "X";
inline constexpr const char* kHandlerType = "handler";
inline constexpr const char* kPlaceType = "place";
inline constexpr const char* kChangeType = "change";
inline constexpr const char* kDigestType = "digest";

// A template with a type for its variable.
struct Production {
  const Template* form = nullptr;
  std::string element;

  std::string type() const;
  std::string hole_type(size_t hole) const;
  Node with(std::vector<Node> operands) const;
};

class Grammar {
 public:
  struct Consumer {
    Production production;
    size_t hole;
  };

  // Throws UserError if a hole has a type that no plain line gives.
  explicit Grammar(Rules rules);
  Grammar(const Grammar&) = delete;

  const std::vector<Template>& templates() const { return rules_.templates; }
  // Null if it has none with that label and text.
  const Template* template_of(const Node& node) const;
  // One for each type that its variable may stand for. None if that is X.
  static std::vector<Production> productions_of(const Template& form);
  // Under the types above, their `element` is still to be set.
  std::span<const Production> giving(const std::string& type) const;
  // Those with a hole of that type inside `f`.
  std::span<const Consumer> taking(const std::string& type) const;

  // Where a type has several plain lines, they take turns by `turn`, so that elements differ.
  Node plain_value(const std::string& type, size_t& turn) const;
  Node with_plain_operands(const Production& production) const;
  // With the definitions that its statements mention, and no others.
  Case with_definitions(Case test_case) const;
  // Whether all its text, but for its definitions, is this grammar's.
  bool holds(const Case& test_case) const;

 private:
  void add_mentioned(std::string_view text, std::set<size_t>& needed) const;

  Rules rules_;
  absl::flat_hash_map<std::string, std::vector<Production>> giving_;
  absl::flat_hash_map<std::string, std::vector<Consumer>> taking_;
  absl::flat_hash_map<std::string, const Template*> by_text_;
  absl::flat_hash_map<std::string, size_t> defined_;
};

// Python's constructs, the dialect's tensors, and the framework's constructs if it names any.
const Grammar& grammar_of(const Dialect& dialect);

// A corpus may come from anywhere, so of a Python case no text but the grammar's own is kept.
// Throws UserError if it is no case, or has other text in its statements.
Case parse_corpus_case(std::string_view text, const Dialect& dialect);

}  // namespace tensorsift
