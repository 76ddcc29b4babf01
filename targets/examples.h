// The calls that a user has written, as programs of one statement. catalogue/program.h has the
// form.
#pragma once

#include "targets/target.h"

namespace tensorsift {

struct Examples {
  std::string code;  // The user's own, with which each program starts.
  // With the very arguments that the user gave.
  std::vector<Case> given;
  // With a recipe like each tensor, which can be varied.
  std::vector<Case> recipes;
};

// Of a snippet, which findings call `name`; or those of the process that called `check`.
Examples read_examples(Target& target, const std::string& source = "",
                       const std::string& name = "");

struct Part {
  Case program;
  // Code after which no layer of its class is compiled. Empty if the adapter has none.
  std::string leaving_it_eager;
};

// The layers that the last call of a program runs, each alone, and the innermost first.
std::vector<Part> parts_of(Target& target, const Examples& examples, const Case& program);

}  // namespace tensorsift
