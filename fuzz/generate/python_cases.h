// Cases made from the Python grammar. Each statement has a handler, as nothing has run yet.
#pragma once

#include "fuzz/generate/construct_filler.h"

namespace tensorsift {

// Gives each template its turn in a random order, again and again.
class PythonGenerator {
 public:
  PythonGenerator(const Profile& profile, Choices& choices);

  // Many observations and one call; or one observation, two calls, and a change between them.
  Case next();

 private:
  const Template& next_template(const ConstructFiller& filler, bool is_change);
  void add_next(ConstructFiller& filler, Case& test_case, bool is_change);

  const Profile& profile_;
  Choices& choices_;
  // Those without a change, and those with one.
  std::array<std::vector<const Template*>, 2> remaining_;
};

// Some observations of `original`, each several times with another operand.
Case mutate_python(const Case& original, const Profile& profile, Choices& choices);

}  // namespace tensorsift
