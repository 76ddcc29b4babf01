// What laws draw their cases with: the campaign's generator, aimed at one thing at a time.
#pragma once

#include "fuzz/generate/case_builder.h"

namespace tensorsift {

// Nothing where no case fits the turn.
using Drawn = std::optional<Case>;
using OperatorTest = std::function<bool(const Operator&)>;

struct Drawing {
  const Profile& profile;
  Choices& choices;
  // Counts a law's cases, from a start that its seed picks.
  uint64_t turn = 0;

  // In as many turns as there are items, each comes up once. Nothing if there is none.
  template <typename Item>
  std::optional<Item> in_turn(const std::vector<Item>& items) const {
    // A prime stride spreads a few turns over the whole list.
    constexpr uint64_t kStride = 1'000'003;
    if (items.empty()) return std::nullopt;
    return items[turn % items.size() * kStride % items.size()];
  }

  // Those of the profile that pass `test`, or all.
  std::vector<const Operator*> operators(const OperatorTest& test = nullptr) const;
  // Each of these with each dtype that it takes.
  std::vector<std::pair<const Operator*, DType>> signatures(
      const OperatorTest& test = nullptr) const;
};

using Draw = std::function<Drawn(const Drawing&)>;
using Write = std::function<bool(CaseBuilder&)>;

// A case of small tensors with one call, if `write` fills a builder within a few attempts.
Drawn draw_snippet(const Drawing& drawing, const Write& write);
Drawn draw_program(const Drawing& drawing, const Write& write);
// A program that applies the operator whose turn it is, and writes to no tensor. `prepare` may set
// the builder up first.
Drawn draw_application_in_turn(const Drawing& drawing, const OperatorTest& test,
                               const Write& prepare = nullptr);

// From `fewest` to `most` statements of any kind.
Write some_statements(int fewest, int most);
// Sets the builder up for gradients, unless its dialect or dtypes have none.
bool differentiate(CaseBuilder& builder);
// Makes it likely that the next application takes this tensor as its first operand.
bool offer_tensor(CaseBuilder& builder, Array tensor);

OperatorTest has_role(std::vector<Role> roles);

}  // namespace tensorsift
