// Compares one value of a call with what an oracle allows there.
#pragma once

#include "reference/judge/judge.h"

namespace tensorsift {

using Difference = std::optional<Divergence>;

// A place in a call's record, built into JSON only if something there is wrong.
struct Place {
  const Place* parent;
  std::string_view key;
  int index = -1;

  nlohmann::json json() const;
};

class Comparer {
 public:
  // `evidence` is null for the reference.
  Comparer(const JudgeRules& rules, Judgement& judgement, Evidence* evidence = nullptr,
           int call = 0)
      : rules_(rules), judgement_(judgement), evidence_(evidence), call_(call) {}

  // `value_kind` is what a wrong value here is called.
  Difference compare(const Value& expected, const Value& actual, const Place& place,
                     DivergenceKind value_kind);
  // The divergence, unless it is in doubt, by `doubt` or by the evidence.
  Difference unless_doubted(Divergence divergence, std::string doubt = "");

  // Holds for all that is compared from here on.
  std::string standing_doubt;

  bool is_reimplemented() const { return rules_.terms != nullptr && rules_.terms->reimplements; }

 private:
  bool is_converted(const Value& expected, const Value& actual) const;
  bool same_type(const Value& expected, const Value& actual) const;
  Difference compare_texts(const Value& expected, const Value& actual, const Place& place,
                           DivergenceKind value_kind);
  Difference compare_items(const Value& expected, const Value& actual, const Place& place,
                           DivergenceKind value_kind);
  Difference compare_arrays(const Array& expected, const Array& actual, const Place& place,
                            DivergenceKind value_kind);
  Difference compare_enclosures(const Array& expected, const Array& actual, const Place& place,
                                DivergenceKind value_kind);
  Difference compare_with_spread(const Array& expected, const Array& actual, const Place& place,
                                 DivergenceKind value_kind, std::string doubt);

  const JudgeRules& rules_;
  Judgement& judgement_;
  Evidence* evidence_;
  int call_;
};

}  // namespace tensorsift
