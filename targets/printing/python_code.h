// Statements and expressions as Python, in the idiom of one framework.
#pragma once

#include "targets/printing/python_literals.h"
#include "targets/printing/python_printer.h"

namespace tensorsift {

// The imports, and the dialect's helper functions, that `code` needs. Without it, all of them.
std::string python_header(const Dialect& dialect, std::optional<std::string_view> code);

// The arguments to differentiate, where tensors carry no flag that says so.
std::vector<int> differentiated_positions(const Case& test_case, const Dialect& dialect);

class CodePrinter {
 public:
  // With `holes`, the code may bind no name.
  explicit CodePrinter(const Dialect& dialect, Holes* holes = nullptr)
      : dialect_(dialect), holes_(holes) {}

  // These add to `text()`. The first adds the preamble and `f`.
  void definitions(const Case& test_case, Steps steps);
  void statement(const Node& node, int depth);
  void line(int depth, const std::string& text);
  const std::string& text() const { return text_; }

  std::string expression(const Node& node) const;
  std::vector<std::string> expressions(std::span<const Node> nodes) const;

 private:
  void block(const std::string& header, const Node& body, int depth);
  // Safe to put beside an operator or before a dot.
  std::string operand(const Node& node) const;
  // Where a tuple needs no parentheses.
  std::string bare(const Node& node) const;
  std::string listed(std::span<const Node> nodes) const;
  std::string parameter_list(std::span<const Node> parameters) const;
  const std::string& spelling(const std::string& name, Form form) const;
  std::string filled_in(const Node& opaque) const;
  std::string application(const Node& node) const;

  const Dialect& dialect_;
  Holes* holes_;
  std::string text_;
};

}  // namespace tensorsift
