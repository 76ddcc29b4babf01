// The lines of a grammar file. grammar/README.md gives their notation.
#pragma once

#include "reference/language/case.h"

namespace tensorsift {

// In a template's text, between its code, its declaration and its change.
inline constexpr std::string_view kSectionMark = " ==> ";
// The local that becomes a parameter of `f`.
inline constexpr std::string_view kArgumentLocal = "$arg";

// An optional part of a line has a type of its own, whose plain form is empty.
inline bool is_optional_part(std::string_view type) { return type.starts_with('?'); }
// Whether a text assigns its result to `$`, and so is no expression.
bool is_statement_text(std::string_view text);

struct Template {
  struct Hole {
    std::string type;
    bool is_written = false;  // So it should be something that is observed afterwards.
    bool is_usual = false;    // Values of its type should often be used so.
    bool is_outside = false;  // Of `f`.
  };

  Construct construct;
  std::string text;  // With Node::kHole for each hole.
  std::vector<Hole> holes;
  char variable = 0;    // The type variable, if it has one: T, K or X.
  bool is_leaf = true;  // A kind of operand, rather than an operation.
  int python = 0;       // The least minor version that has its syntax.
  int line = 0;         // Shared by the alternatives of one line.
  bool is_frameworks = false;

  bool is_change() const;
  bool has_argument() const { return text.find(kArgumentLocal) != std::string::npos; }
  bool breaks_the_graph() const;
};

// Module-level Python that templates may mention.
struct Definition {
  std::string name;
  std::string text;
};

struct Rules {
  std::vector<Template> templates;
  std::vector<Definition> definitions;

  // Throws UserError, with the line, if one is malformed.
  void read(std::string_view file, bool is_frameworks = false);

 private:
  void add(Template form, const std::string& code, const std::string& name);

  int lines_ = 0;
};

}  // namespace tensorsift
