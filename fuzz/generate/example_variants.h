// Other inputs for a user's function. It has no shape rules, so each change is tried on eager.
#pragma once

#include "catalogue/input.h"
#include "fuzz/generate/choices.h"
#include "targets/target.h"

namespace tensorsift {

class ExampleVariants {
 public:
  // `example` has one call, of recipes.
  ExampleVariants(Target& target, Choices& choices, const Case& example);

  // With other sizes, layouts and values. Nothing if eager took none of the proposals.
  std::optional<Case> next();
  // The same, and further calls that share its compilation or make it dynamic.
  std::optional<Case> next_with_calls();
  // Why eager last turned one down.
  const std::string& refusal() const { return refusal_; }

 private:
  bool runs(const Case& program);
  std::optional<Case> with_size(const Case& program, int64_t old, int64_t size, bool may_edit_code);
  Case with_other_sizes(Case program, bool may_edit_code);
  Case with_other_layouts(const Case& program);
  std::optional<Case> with_other_values(const Case& program);
  int64_t draw_size();
  void draw_range(Input& input, int kind, bool trains);

  Target& target_;
  Choices& choices_;
  Case example_;
  std::string refusal_;
  // Eager's result on the example has infinities, as a mask does.
  bool has_infinities_ = true;
  int64_t most_results_ = std::numeric_limits<int64_t>::max();
};

}  // namespace tensorsift
