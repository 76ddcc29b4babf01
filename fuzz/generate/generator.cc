#include "fuzz/generate/generator.h"

#include <algorithm>

#include "base/user_error.h"
#include "fuzz/generate/calls.h"
#include "fuzz/generate/statements.h"

namespace tensorsift {
namespace {

constexpr int kInvalidPercent = 2;
constexpr int kGradientPercent = 16;
constexpr int kAttemptsPerCase = 1000;

void maybe_differentiate(CaseBuilder& builder) {
  // In 16 bits, the rounding of a backward pass leaves little to check.
  const DTypeSet wide_floats = builder.dtypes & DTypeSet{DType::kFloat32, DType::kFloat64};
  if (!builder.features.has(Feature::kGradients) || wide_floats.empty() ||
      !builder.choices.percent(kGradientPercent))
    return;
  const bool has_complex =
      builder.features.has(Feature::kComplexGradients) && builder.choices.percent(10);
  builder.dtypes = has_complex ? wide_floats | (builder.dtypes & kComplexes) : wide_floats;
  builder.differentiate();
}

void maybe_pick_theme(CaseBuilder& builder) {
  Choices& choices = builder.choices;
  if (choices.percent(35)) builder.write_percent = 60;
  if (choices.percent(40)) return;
  const std::vector<const Operator*>& operators = builder.profile.operators;
  for (const std::string& family :
       {choices.pick(operators)->family,
        choices.pick<std::string>({"view", "layout", "indexing", "creation", "reduction"}),
        choices.pick<std::string>({"view", "arithmetic"})}) {
    std::vector<const Operator*> members;
    std::ranges::copy_if(operators, std::back_inserter(members),
                         [&](const Operator* row) { return row->family == family; });
    for (int i = 0; i < 3 && !members.empty(); ++i) builder.theme.push_back(choices.pick(members));
  }
}

// Most real bugs need three operators or fewer.
size_t draw_length(Choices& choices) {
  return 1 + choices.weighted({14, 20, 20, 14, 10, 8, 6, 4, 2, 2});
}

// Tries builders until `write` gives a case that the reference models as a whole.
template <typename Write>
Case first_modelled(const Profile& profile, Choices& choices, const Write& write,
                    bool evaluates = true) {
  for (int attempt = 0; attempt < kAttemptsPerCase; ++attempt) {
    CaseBuilder builder(profile, choices);
    maybe_pick_theme(builder);
    Case test_case = write(builder);
    if (builder.is_long_enough() && (!evaluates || builder.holds_as(test_case))) return test_case;
  }
  throw UserError("no valid case could be made from these operators and dtypes");
}

Case any_case(const Profile& profile, Choices& choices, bool evaluates) {
  const bool is_snippet =
      profile.kind == CaseKind::kSnippets ||
      (profile.kind == CaseKind::kBoth && choices.percent(profile.snippet_percent));
  const auto write = [&](CaseBuilder& builder) {
    if (!is_snippet) restrict_to_program(builder);
    maybe_keep_small(builder);
    maybe_differentiate(builder);
    add_statements(builder, is_snippet ? choices.between(1, 4) : draw_length(choices));
    return complete(builder);
  };
  return first_modelled(profile, choices, write, evaluates);
}

}  // namespace

void restrict_to_program(CaseBuilder& builder) {
  for (Feature feature : {Feature::kPython, Feature::kPlainArguments, Feature::kPlainResults})
    builder.features.remove(feature);
}

void maybe_keep_small(CaseBuilder& builder) {
  const bool is_snippet = builder.features.has(Feature::kPython);
  if (builder.choices.percent(is_snippet ? 95 : 75)) builder.most_elements = is_snippet ? 12 : 40;
}

void add_statements(CaseBuilder& builder, size_t count) {
  const size_t wanted = builder.length() + count;
  const size_t fixed = builder.profile.length;
  const auto is_done = [&] {
    return fixed > 0 ? builder.is_long_enough() : builder.length() >= wanted;
  };
  for (size_t attempt = 0;
       attempt < 6 * (fixed > 0 ? fixed : count) && !is_done() && !builder.has_ended(); ++attempt) {
    if (builder.features.has(Feature::kPython) && builder.choices.percent(65)) {
      add_python_statement(builder);
    } else {
      add_tensor_statement(builder);
    }
  }
}

Case complete(CaseBuilder& builder) {
  Choices& choices = builder.choices;
  if (!builder.has_ended() && builder.profile.length == 0 && choices.percent(kInvalidPercent)) {
    for (int attempt = 0; attempt < 10 && !add_invalid_statement(builder); ++attempt) {
    }
  }
  Case test_case = builder.finish();
  if (builder.has_ended()) return test_case;
  const bool is_snippet = builder.features.has(Feature::kPython);
  test_case.dynamic = builder.features.has(Feature::kDynamicShapes) && choices.percent(25);
  add_varied_calls(test_case, is_snippet ? choices.between(1, 3) : choices.between(0, 1),
                   builder.profile, choices);
  return test_case;
}

Case generate(const Profile& profile, Choices& choices) { return any_case(profile, choices, true); }

Case propose(const Profile& profile, Choices& choices) { return any_case(profile, choices, false); }

Case generate_program(const Profile& profile, Choices& choices) {
  return first_modelled(profile, choices, [&](CaseBuilder& builder) {
    restrict_to_program(builder);
    maybe_differentiate(builder);
    add_statements(builder, 1 + draw_length(choices));
    return builder.finish();
  });
}

std::optional<Case> generate_single(const Profile& profile, Choices& choices, const Operator& row,
                                    DType dtype) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    CaseBuilder builder(profile, choices);
    restrict_to_program(builder);
    // One zero divisor ends an integer kernel before it meets the other values.
    builder.sweep_class = choices.percent(is_integral(dtype) ? 40 : 75)
                              ? ValueClass::kSpecial
                              : ValueClass::kSpecialNonzero;
    if (choices.percent(80)) builder.dtypes = {dtype};
    maybe_differentiate(builder);
    if (!add_application(builder, row)) continue;
    Case test_case = builder.finish();
    if (builder.holds_as(test_case)) return test_case;
  }
  return std::nullopt;
}

}  // namespace tensorsift
