#include "fuzz/generate/generator.h"

#include <algorithm>

#include "fuzz/generate/calls.h"
#include "fuzz/generate/statements.h"
#include "base/user_error.h"

namespace tensorsift {
namespace {

constexpr int kInvalidPercent = 2;
constexpr int kGradientPercent = 16;
constexpr int kAttemptsPerCase = 1000;

void maybe_differentiate(Draft& draft) {
  // In 16 bits, the rounding of a backward pass leaves little to check.
  const DTypeSet wide_floats = draft.dtypes & DTypeSet{DType::kFloat32, DType::kFloat64};
  if (!draft.features.has(Feature::kGradients) || wide_floats.empty() ||
      !draft.choices.percent(kGradientPercent))
    return;
  const bool has_complex =
      draft.features.has(Feature::kComplexGradients) && draft.choices.percent(10);
  draft.dtypes = has_complex ? wide_floats | (draft.dtypes & kComplexes) : wide_floats;
  draft.differentiate();
}

void maybe_pick_theme(Draft& draft) {
  Choices& choices = draft.choices;
  if (choices.percent(35)) draft.write_percent = 60;
  if (choices.percent(40)) return;
  const std::vector<const Operator*>& operators = draft.profile.operators;
  for (const std::string& family :
       {choices.pick(operators)->family,
        choices.pick<std::string>({"view", "layout", "indexing", "creation", "reduction"}),
        choices.pick<std::string>({"view", "arithmetic"})}) {
    std::vector<const Operator*> members;
    std::ranges::copy_if(operators, std::back_inserter(members),
                         [&](const Operator* row) { return row->family == family; });
    for (int i = 0; i < 3 && !members.empty(); ++i) draft.theme.push_back(choices.pick(members));
  }
}

// Most real bugs need three operators or fewer.
size_t draw_length(Choices& choices) {
  return 1 + choices.weighted({14, 20, 20, 14, 10, 8, 6, 4, 2, 2});
}

// Tries drafts until `write` gives a case that the reference models as a whole.
template <typename Write>
Case first_modelled(const Profile& profile, Choices& choices, const Write& write) {
  for (int attempt = 0; attempt < kAttemptsPerCase; ++attempt) {
    Draft draft(profile, choices);
    maybe_pick_theme(draft);
    Case test_case = write(draft);
    if (draft.is_long_enough() && draft.holds_as(test_case)) return test_case;
  }
  throw UserError("no valid case could be made from these operators and dtypes");
}

}  // namespace

void restrict_to_program(Draft& draft) {
  for (Feature feature : {Feature::kPython, Feature::kPlainArguments, Feature::kPlainResults})
    draft.features.remove(feature);
}

void maybe_keep_small(Draft& draft) {
  const bool is_snippet = draft.features.has(Feature::kPython);
  if (draft.choices.percent(is_snippet ? 95 : 75)) draft.most_elements = is_snippet ? 12 : 40;
}

void add_statements(Draft& draft, size_t count) {
  const size_t wanted = draft.length() + count;
  const size_t fixed = draft.profile.length;
  const auto is_done = [&] {
    return fixed > 0 ? draft.is_long_enough() : draft.length() >= wanted;
  };
  for (size_t attempt = 0;
       attempt < 6 * (fixed > 0 ? fixed : count) && !is_done() && !draft.has_ended(); ++attempt) {
    if (draft.features.has(Feature::kPython) && draft.choices.percent(65)) {
      add_python_statement(draft);
    } else {
      add_tensor_statement(draft);
    }
  }
}

Case complete(Draft& draft) {
  Choices& choices = draft.choices;
  if (!draft.has_ended() && draft.profile.length == 0 && choices.percent(kInvalidPercent)) {
    for (int attempt = 0; attempt < 10 && !add_invalid_statement(draft); ++attempt) {
    }
  }
  Case test_case = draft.finish();
  if (draft.has_ended()) return test_case;
  const bool is_snippet = draft.features.has(Feature::kPython);
  test_case.dynamic = draft.features.has(Feature::kDynamicShapes) && choices.percent(25);
  add_varied_calls(test_case, is_snippet ? choices.between(1, 3) : choices.between(0, 1),
                   draft.profile, choices);
  return test_case;
}

Case generate(const Profile& profile, Choices& choices) {
  const bool is_snippet =
      profile.kind == CaseKind::kSnippets ||
      (profile.kind == CaseKind::kBoth && choices.percent(profile.snippet_percent));
  return first_modelled(profile, choices, [&](Draft& draft) {
    if (!is_snippet) restrict_to_program(draft);
    maybe_keep_small(draft);
    maybe_differentiate(draft);
    add_statements(draft, is_snippet ? choices.between(1, 4) : draw_length(choices));
    return complete(draft);
  });
}

Case generate_program(const Profile& profile, Choices& choices) {
  return first_modelled(profile, choices, [&](Draft& draft) {
    restrict_to_program(draft);
    maybe_differentiate(draft);
    add_statements(draft, 1 + draw_length(choices));
    return draft.finish();
  });
}

std::optional<Case> generate_single(const Profile& profile, Choices& choices, const Operator& row,
                                    DType dtype) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    Draft draft(profile, choices);
    restrict_to_program(draft);
    // One zero divisor ends an integer kernel before it meets the other values.
    draft.sweep_flavour = choices.percent(is_integral(dtype) ? 40 : 75) ? Flavour::kSpecial
                                                                        : Flavour::kSpecialNonzero;
    if (choices.percent(80)) draft.dtypes = {dtype};
    maybe_differentiate(draft);
    if (!add_application(draft, row)) continue;
    Case test_case = draft.finish();
    if (draft.holds_as(test_case)) return test_case;
  }
  return std::nullopt;
}

}  // namespace tensorsift
