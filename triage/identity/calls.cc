#include "triage/identity/calls.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>

#include "catalogue/code.h"
#include "catalogue/program.h"
#include "triage/identity/traits.h"

namespace tensorsift {
namespace {

constexpr const char* kDTypeProperty = "dtype";
constexpr const char* kInputLayout = "layout";
constexpr const char* kGradients = "gradients";
constexpr const char* kEmptyInput = "empty tensor";
constexpr const char* kZeroDimInput = "0-d tensor";
constexpr const char* kAtLeast = "at least ";
// Of an option's value that is a list, such as one of passes. Each part is a trait.
constexpr const char* kBetweenParts = "+";
// Past a vector or two, and past where loops are split.
constexpr std::array kInputSizeSteps = {16, 1024};
constexpr std::array kTriedDTypes = {DType::kFloat64, DType::kFloat16, DType::kBFloat16,
                                     DType::kInt64,   DType::kInt32,   DType::kInt8,
                                     DType::kUInt8,   DType::kBool};

std::string trait_text(const std::string& property, std::string_view choice) {
  return Condition{property, {absl::StrReplaceAll(std::string(choice), {{" or ", " / "}})}}.text();
}

bool is_plain_computation(const std::string& code) {
  static const RE2 plain(R"(v\d+ = [xv]\d+(\[\d+\])? \* 2)");
  return RE2::FullMatch(code, plain);
}

std::vector<std::string> calls_of(const Node& statement, const Case& program) {
  static const RE2 model_class(R"(\b([A-Z]\w*)\()");
  if (is_given(statement)) return {label_of(statement)};
  std::vector<std::string> names;
  for (const std::string& name : callees_in(statement.name)) {
    const size_t before = names.size();
    for (const Node& definition : program.preamble) {
      re2::StringPiece rest(definition.name);
      for (std::string layer; definition.name.starts_with(name + " = ") &&
                              RE2::FindAndConsume(&rest, model_class, &layer);) {
        if (layer != "Sequential") names.push_back(layer);
      }
    }
    if (names.size() == before) names.push_back(name);
  }
  return names;
}

Case retyped_program(const Case& program, DType from, DType to, const Dialect& dialect) {
  const Case changed = with_inputs(program, dialect, [=](Input& input) {
    if (input.dtype == from && !input.selects) input.dtype = to;
  });
  // A model has the dtype of its input.
  const std::string cast = "(" + dialect.spell(from) + ")";
  return with_code(changed, [&](const std::string& code) {
    return code.starts_with('m')
               ? absl::StrReplaceAll(code, {{cast, "(" + dialect.spell(to) + ")"}})
               : code;
  });
}

std::vector<Case> without_calls(const Case& program, const std::vector<std::string>& names) {
  Case in_place = program;
  std::vector<std::string> spoilt;
  std::vector<std::string> rest = results_of(program);
  for (Node& statement : std::span(in_place.body).first(program.body.size() - 1)) {
    const std::string variable = name_bound_by(statement.name);
    std::vector<std::string> operands = variables_in(statement.name);
    std::erase_if(operands, [&](const auto& name) { return name == variable || name[0] == 'm'; });
    const std::vector<std::string> own = calls_of(statement, program);
    const bool goes = std::ranges::find_first_of(own, names) != own.end();
    if (goes) {
      statement = row_statement(
          variable.empty() || operands.empty() ? "pass" : plain_computation(variable, operands[0]));
    }
    if (goes || std::ranges::find_first_of(operands, spoilt) != operands.end()) {
      spoilt.push_back(variable);
      std::erase(rest, variable);
      std::ranges::copy_if(operands, std::back_inserter(rest),
                           [&](const auto& name) { return std::ranges::count(spoilt, name) == 0; });
    }
  }
  // What followed it may not fit the stand-in's shape.
  return {tidied(in_place), tidied(with_results(in_place, rest), true)};
}

std::vector<Case> with_inputs_below(const Case& program, int64_t limit, const Dialect& dialect) {
  std::vector<Case> cases;
  for (const int64_t longest : {64, 17, 7, 3, 2}) {
    for (const bool also_in_code : {false, true}) {
      Case smaller = with_sizes_changed(
          program, dialect, [=](int64_t n) { return std::min(n, longest); }, also_in_code);
      if (largest_input(smaller) < limit) cases.push_back(std::move(smaller));
    }
  }
  return cases;
}

Case without_gradients(const Case& program, const Dialect& dialect) {
  Case plain = with_inputs(program, dialect, [](Input& input) { input.requires_grad = false; });
  const auto frozen = dialect.literals.find("frozen_model");
  if (frozen == dialect.literals.end()) return plain;
  const std::string ending = absl::StrReplaceAll(frozen->second, {{"{model}", ""}});
  return with_code(std::move(plain), [&ending](const std::string& code) {
    const bool is_a_model = code.starts_with('m') && !name_bound_by(code).empty();
    return is_a_model && !code.ends_with(ending) ? code + ending : code;
  });
}

void drop_option(const std::string& setting, std::map<std::string, std::string>& options) {
  const std::pair<std::string, std::string> named =
      absl::StrSplit(setting, absl::MaxSplits('=', 1));
  const auto option = options.find(named.first);
  if (option == options.end()) return;
  std::vector<std::string> parts = absl::StrSplit(option->second, kBetweenParts);
  std::erase(parts, named.second);
  option->second = absl::StrJoin(parts, kBetweenParts);
  if (parts.empty()) options.erase(option);
}

}  // namespace

std::string plain_computation(const std::string& variable, const std::string& operand) {
  return variable + " = " + operand + " * 2";
}

std::vector<std::string> needed_calls(const Case& program) {
  std::vector<std::string> names;
  for (const Node& statement : statements_of(program)) {
    if (is_plain_computation(statement.name)) continue;
    for (std::string& name : calls_of(statement, program)) {
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
  }
  if (names.empty()) names.emplace_back(program.body.size() > 1 ? "x * x" : "x");
  return names;
}

Pattern call_pattern(const Case& program) {
  Pattern pattern;
  for (const std::string& name : needed_calls(program))
    pattern.insert(trait_text(kCallProperty, name));
  return pattern;
}

Traits call_traits(const Case& program, const Divergence& divergence) {
  Traits traits = call_pattern(program);
  with_code(program, [&traits](const std::string& code) {
    for (const Keyword& keyword : keywords_in(code))
      traits.insert(trait_text(kArgumentProperty, keyword.name));
    if (code.starts_with('m') && !absl::StrContains(code, "requires_grad_(False)"))
      traits.insert(kGradients);
    return code;
  });
  for (const Input& input : inputs_of(program)) {
    if (!input.selects && input.dtype != DType::kFloat32)
      traits.insert(trait_text(kDTypeProperty, name_of(input.dtype)));
    if (input.layout != Layout::kContiguous)
      traits.insert(trait_text(kInputLayout, name_of(input.layout)));
    if (input.requires_grad) traits.insert(kGradients);
    if (input.shape.empty()) traits.insert(kZeroDimInput);
    if (input.size() == 0) traits.insert(kEmptyInput);
  }
  for (const int step : kInputSizeSteps) {
    if (largest_input(program) >= step)
      traits.insert(trait_text(kSizeProperty, absl::StrCat(kAtLeast, step)));
  }
  for (const auto& [key, value] : program.options) {
    for (const absl::string_view part : absl::StrSplit(value, kBetweenParts))
      traits.insert(trait_text(kOptionProperty, absl::StrCat(key, "=", part)));
  }
  if (program.calls.size() > 1) traits.insert(kCallsProperty);
  if (program.dynamic) traits.insert(kDynamicShapes);
  if (divergence.is_within_tolerance) traits.insert(kWithinTolerance);
  return traits;
}

std::vector<Case> without_call_trait(const Case& program, const Condition& condition,
                                     const Dialect& dialect) {
  const auto& [property, choices] = condition;
  if (property == kCallProperty) return without_calls(program, choices);
  if (property == kGradients) return {without_gradients(program, dialect)};
  if (int64_t limit = 0; property == kSizeProperty &&
                         absl::SimpleAtoi(absl::StripPrefix(choices.at(0), kAtLeast), &limit))
    return with_inputs_below(program, limit, dialect);
  Case variant = program;
  if (property == kCallsProperty)
    variant.calls.erase(variant.calls.begin(), variant.calls.end() - 1);
  if (property == kDynamicShapes) variant.dynamic = false;
  variant = with_inputs(std::move(variant), dialect, [&condition](Input& input) {
    if (condition.property == kInputLayout &&
        std::ranges::count(condition.choices, name_of(input.layout)))
      input.layout = Layout::kContiguous;
    if (condition.property == kZeroDimInput && input.shape.empty()) input.shape = {2};
    if (condition.property == kEmptyInput) std::ranges::replace(input.shape, 0, 2);
  });
  for (const std::string& choice : choices) {
    if (property == kOptionProperty) drop_option(choice, variant.options);
    if (const auto dtype = dtype_named(choice); dtype && property == kDTypeProperty)
      variant = retyped_program(variant, *dtype, DType::kFloat32, dialect);
    if (property == kArgumentProperty) {
      variant = tidied(with_code(std::move(variant), [&choice](const std::string& code) {
        return without_keyword(code, choice);
      }));
    }
  }
  const bool has_changed = call_traits(variant, {}) != call_traits(program, {});
  return has_changed ? std::vector{variant} : std::vector<Case>{};
}

Conditions find_call_conditions(const Experiment& failing, Deadline deadline) {
  const Case& program = failing.test_case;
  const Variants variants(failing);
  Conditions conditions = call_traits(program, failing.divergence);
  std::vector<Case> cases;
  std::vector<std::pair<std::string, std::string>> questions;  // A trait, and perhaps a dtype.
  for (const std::string& text : Conditions(conditions)) {
    const Condition trait = Condition::parse(text);
    if (trait.property == kCallProperty || is_about_the_failure(text)) continue;
    // Minimizing has tried each removal that eager runs. Another only keeps the program valid.
    std::optional<Case> without = variants.without(trait);
    if (!without && failing.divergence.kind != DivergenceKind::kMissingError) {
      conditions.erase(text);
    } else if (without && trait.property == kSizeProperty) {
      cases.push_back(*std::move(without));
      questions.emplace_back(text, "");
    } else if (trait.property == kDTypeProperty) {
      const DType own = *dtype_named(trait.choices[0]);
      for (const DType other : kTriedDTypes) {
        if (other == own || is_integral(other) != is_integral(own)) continue;
        Case retyped = retyped_program(program, own, other, failing.dialect);
        if (!variants.is_valid(retyped)) continue;
        cases.push_back(std::move(retyped));
        questions.emplace_back(text, name_of(other));
      }
    }
  }
  std::vector<CheckResult> results;
  if (failing.packed_check && !cases.empty()) results = variants.run_packed(cases);
  while (results.size() < cases.size() && Clock::now() < deadline)
    results.push_back(variants.run(cases[results.size()]));
  std::map<std::string, std::string> widened;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto& [text, dtype] = questions[i];
    if (!results[i].failed()) continue;
    conditions.erase(text);
    if (!dtype.empty()) widened.try_emplace(text, text).first->second += " or " + dtype;
  }
  for (const auto& [text, wider] : widened) conditions.insert(wider);
  const auto at_least = [](int step) {
    return trait_text(kSizeProperty, absl::StrCat(kAtLeast, step));
  };
  if (conditions.contains(at_least(kInputSizeSteps[1])))
    conditions.erase(at_least(kInputSizeSteps[0]));
  return conditions;
}

}  // namespace tensorsift
