#include "properties/drawing.h"

#include <algorithm>

#include "fuzz/generate/application.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/statements.h"

namespace tensorsift {
namespace {

constexpr int kAttempts = 4;
constexpr int64_t kSmallTensor = 24;

}  // namespace

std::vector<const Operator*> Drawing::operators(const OperatorTest& test) const {
  std::vector<const Operator*> passing = profile.operators;
  if (test) std::erase_if(passing, [&test](const Operator* row) { return !test(*row); });
  return passing;
}

std::vector<std::pair<const Operator*, DType>> Drawing::signatures(const OperatorTest& test) const {
  std::vector<std::pair<const Operator*, DType>> pairs;
  for (const Operator* row : operators(test)) {
    const DTypeSet taken = profile.dialect.support(*row)->dtypes & profile.dtypes;
    for (DType dtype : kAllDTypes) {
      if (taken.contains(dtype)) pairs.emplace_back(row, dtype);
    }
  }
  return pairs;
}

Drawn draw_snippet(const Drawing& drawing, const Write& write) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    CaseBuilder builder(drawing.profile, drawing.choices);
    builder.most_elements = kSmallTensor;
    if (write(builder)) return builder.finish();
  }
  return std::nullopt;
}

Drawn draw_program(const Drawing& drawing, const Write& write) {
  return draw_snippet(drawing, [&write](CaseBuilder& builder) {
    restrict_to_program(builder);
    return write(builder);
  });
}

Drawn draw_application_in_turn(const Drawing& drawing, const OperatorTest& test,
                               const Write& prepare) {
  const std::optional<const Operator*> row = drawing.in_turn(drawing.operators(test));
  if (!row) return std::nullopt;
  const Support& support = *drawing.profile.dialect.support(**row);
  const bool must_write =
      !support.has(Form::kFunction) && !support.has(Form::kMethod) && !support.has(Form::kOperator);
  return draw_program(drawing, [&](CaseBuilder& builder) {
    if (!must_write) builder.features.remove(Feature::kMutation);
    builder.dtypes = builder.dtypes & support.dtypes;
    return (!prepare || prepare(builder)) && add_application(builder, **row);
  });
}

Write some_statements(int fewest, int most) {
  return [=](CaseBuilder& builder) {
    add_statements(builder, builder.choices.between(fewest, most));
    return builder.length() >= fewest;
  };
}

bool differentiate(CaseBuilder& builder) {
  const DTypeSet complexes =
      builder.features.has(Feature::kComplexGradients) && builder.choices.percent(25) ? kComplexes
                                                                                      : DTypeSet{};
  const DTypeSet wide = builder.dtypes & (DTypeSet{DType::kFloat32, DType::kFloat64} | complexes);
  if (!builder.features.has(Feature::kGradients) || wide.empty()) return false;
  builder.dtypes = wide;
  builder.differentiate();
  return true;
}

bool offer_tensor(CaseBuilder& builder, Array tensor) {
  builder.parameter(Node::literal(Value::of(std::move(tensor))));
  return builder.add(std::vector<Node>{});
}

OperatorTest has_role(std::vector<Role> roles) {
  return [roles = std::move(roles)](const Operator& row) {
    return std::ranges::any_of(row.parameters, [&roles](const Parameter& parameter) {
      return std::ranges::count(roles, parameter.role) > 0;
    });
  };
}

}  // namespace tensorsift
