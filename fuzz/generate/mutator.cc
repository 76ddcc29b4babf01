#include "fuzz/generate/mutator.h"

#include <algorithm>

#include "fuzz/generate/calls.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/python_cases.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

constexpr size_t kLongestBody = 12;
constexpr int kAttempts = 4;

std::vector<Node*> nodes_where(Case& test_case, bool (*fits)(const Node&)) {
  std::vector<Node*> nodes = code_nodes(test_case);
  std::erase_if(nodes, [fits](const Node* node) { return !fits(*node); });
  return nodes;
}

void swap_operator(Case& test_case, const Profile& profile, Choices& choices) {
  const auto nodes =
      nodes_where(test_case, [](const Node& node) { return node.kind == Kind::kApply; });
  if (nodes.empty()) return;
  Node& node = *choices.pick(nodes);
  const std::vector<Parameter>& own = find_operator(node.name)->parameters;
  std::vector<const Operator*> alike;
  std::ranges::copy_if(profile.operators, std::back_inserter(alike), [&](const Operator* row) {
    return profile.dialect.support(*row)->has(node.form) &&
           std::ranges::equal(own, row->parameters, {}, &Parameter::role, &Parameter::role);
  });
  if (!alike.empty()) node.name = choices.pick(alike)->name;
}

void change_constant(Case& test_case, Choices& choices) {
  const auto nodes =
      nodes_where(test_case, [](const Node& node) { return node.value.is_scalar(); });
  if (nodes.empty()) return;
  Value& value = choices.pick(nodes)->value;
  const ValueClass value_class =
      is_integral(value.array->dtype) ? ValueClass::kSmallWhole : draw_value_class(choices);
  value = draw_scalar(choices, value.array->container, value.array->dtype, value_class);
}

void change_dtype(Case& test_case, const Profile& profile, Choices& choices) {
  const DType to = draw_dtype(choices, profile.dtypes);
  std::optional<DType> from;
  edit_arguments(test_case, [&](const Value& value) {
    if (!value.is_tensor() || value.array->requires_grad) return value;
    if (!from && choices.percent(60)) from = value.array->dtype;
    return from == value.array->dtype
               ? Value::of(draw_array(choices, to, value.array->shape, draw_value_class(choices)))
               : value;
  });
}

void drop_statement(Case& test_case, Choices& choices) {
  const size_t index = choices.below(test_case.body.size());
  // Without its declaration, a global would turn into a local that is read before it is set.
  if (test_case.body[index].kind != Kind::kGlobal)
    test_case.body.erase(test_case.body.begin() + index);
}

// Adds those statements of `source` that still run, on its first call.
void adopt(CaseBuilder& builder, const Case& source, size_t count) {
  for (const Node& statement : source.preamble) builder.declare(statement);
  for (size_t i = 0; i < source.parameters.size(); ++i) {
    const Value& argument = source.calls[0][i].value;
    if (argument.is_tensor() && argument.array->requires_grad) builder.differentiate();
    builder.parameter(source.calls[0][i], source.parameters[i]);
  }
  if (!builder.add(std::vector<Node>{})) return;
  for (size_t i = 0; i < std::min(count, source.body.size()) && builder.length() < kLongestBody;
       ++i) {
    if (source.body[i].kind != Kind::kReturn) builder.add(source.body[i]);
  }
}

// Runs `write` on a builder fit for cases like `model`, and gives the case if it is valid.
template <typename Write>
std::optional<Case> rewritten(const Case& model, const Profile& profile, Choices& choices,
                              const Write& write) try {
  CaseBuilder builder(profile, choices);
  const bool stays_a_program =
      profile.kind == CaseKind::kPrograms ||
      (profile.kind == CaseKind::kBoth && model.is_program() && choices.percent(90));
  if (stays_a_program) restrict_to_program(builder);
  maybe_keep_small(builder);
  write(builder);
  if (profile.length > 0) add_statements(builder, 0);
  if (!builder.is_long_enough()) return std::nullopt;
  Case result = with_tidy_names(complete(builder));
  // An adopted statement may read what a rejected one assigned, so the builder cannot vouch for it.
  const std::optional<Evaluation> evaluation =
      try_evaluate(result, profile.dialect, {.gradients = Gradients::kSkipped});
  const bool is_valid = evaluation && profile.features.covers(evaluation->used) &&
                        (profile.kind != CaseKind::kPrograms || result.is_program());
  return is_valid ? std::optional(std::move(result)) : std::nullopt;
} catch (const std::runtime_error&) {
  // The edit left an argument or a declaration that cannot be evaluated.
  return std::nullopt;
}

Case with_prefixed_names(Case test_case, const std::string& prefix) {
  std::set<std::string> own(test_case.parameters.begin(), test_case.parameters.end());
  walk_code(test_case, [&own](const Node& node) {
    if (node.assigned_name() != nullptr) own.insert(*node.assigned_name());
  });
  const auto rename = [&](Node& node) {
    if (node.kind == Kind::kVariable && own.contains(node.name)) node.name.insert(0, prefix);
  };
  walk_code(test_case, rename);
  for (Node& argument : test_case.calls[0]) walk(argument, rename);
  for (std::string& name : test_case.parameters) name.insert(0, prefix);
  return test_case;
}

}  // namespace

Case mutate(const Case& original, const Profile& profile, Choices& choices) {
  if (original.is_python()) return mutate_python(original, profile, choices);
  for (int attempt = 0; attempt < kAttempts && !original.body.empty(); ++attempt) {
    Case edited = original;
    std::swap(edited.calls[0], edited.calls[choices.below(edited.calls.size())]);
    edited.calls.resize(1);
    size_t kept = edited.body.size();
    size_t added = 0;
    // A case of fixed length has no room for more statements, until some are cut.
    switch (choices.weighted({16, 10, 14, 10, 10, 22, profile.length > 0 ? 0 : 18})) {
      case 0:
        swap_operator(edited, profile, choices);
        break;
      case 1:
        change_constant(edited, choices);
        break;
      case 2:
        change_dtype(edited, profile, choices);
        break;
      case 3:
        drop_statement(edited, choices);
        break;
      case 4:
        add_varied_calls(edited, 1, profile, choices);
        edited.calls.front().swap(edited.calls.back());
        break;
      case 5:
        kept = choices.below(kept);
        [[fallthrough]];
      default:
        added = choices.between(1, 2);
    }
    const auto result = rewritten(edited, profile, choices, [&](CaseBuilder& builder) {
      adopt(builder, edited, kept);
      add_statements(builder, added);
    });
    if (result) return *result;
  }
  return generate(profile, choices);
}

Case cross(const Case& first, const Case& second, const Profile& profile, Choices& choices) {
  // The names of a program are all variables, and so are easy to keep apart.
  if (first.is_python() || !second.is_program()) return mutate(first, profile, choices);
  const auto result = rewritten(first, profile, choices, [&](CaseBuilder& builder) {
    adopt(builder, first, choices.between(1, 4));
    Case tail = with_prefixed_names(second, "other_");
    tail.calls.resize(1);
    const auto joint = builder.pick_variable([](const Value& value) { return value.is_tensor(); });
    if (joint && !tail.parameters.empty()) {
      const std::string replaced = choices.pick(tail.parameters);
      walk_code(tail, [&](Node& node) {
        if (node.kind == Kind::kVariable && node.name == replaced) node = *joint;
      });
    }
    adopt(builder, tail, choices.between(1, 4));
  });
  return result ? *result : generate(profile, choices);
}

}  // namespace tensorsift
