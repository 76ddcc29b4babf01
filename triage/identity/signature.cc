#include "triage/identity/signature.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "catalogue/program.h"
#include "triage/identity/calls.h"
#include "triage/identity/constructs.h"
#include "triage/identity/structure.h"
#include "triage/minimize/minimizer.h"

namespace tensorsift {
namespace {

constexpr size_t kLongestError = 90;
constexpr size_t kMostCallees = 4;

// Cuts between characters, so the text stays valid UTF-8.
std::string shortened(std::string text, size_t length) {
  if (text.size() <= length) return text;
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return text.substr(0, length) + "...";
}

std::string operand_text(const OperandClass& operand) {
  std::string dtype(name_of(operand.dtype));
  switch (operand.container) {
    case Container::kTensor:
      return dtype;
    case Container::kNdarray:
      return "ndarray of " + dtype;
    case Container::kNumpyScalar:
      return "np." + dtype;
    default:
      return "Python " + std::string(name_of(category_of(operand.dtype)));
  }
}

// The functions that the opaque nodes of a short case call.
std::vector<std::string> opaque_callees(const Case& test_case) {
  static const RE2 callee(R"((\w+)\()");
  std::vector<std::string> names;
  for (const Node& statement : test_case.body) {
    walk(statement, [&names](const Node& node) {
      std::string name;
      if (node.kind == Node::Kind::kOpaque && !node.children.empty() &&
          RE2::PartialMatch(node.name, callee, &name) && std::ranges::count(names, name) == 0)
        names.insert(names.begin(), name);
    });
  }
  if (names.size() > kMostCallees) names.clear();
  return names;
}

// " on int8, float16". Empty for float32.
std::string dtypes_of_inputs(const Case& program) {
  std::set<std::string> names;
  for (const Input& input : inputs_of(program)) {
    if (!input.selects) names.emplace(name_of(input.dtype));
  }
  const bool is_plain = names.empty() || names == std::set<std::string>{"float32"};
  return is_plain ? "" : " on " + absl::StrJoin(names, ", ");
}

// Two long texts are quoted from a word shortly before their first difference.
size_t start_of_excerpt(const Divergence& divergence) {
  const std::string& text = divergence.expected;
  const size_t common = std::ranges::mismatch(text, divergence.actual).in1 - text.begin();
  return common < kLongestError * 2 / 3 ? 0 : text.rfind(' ', common - kLongestError / 4) + 1;
}

}  // namespace

Pattern pattern_of(const Evaluation& evaluation) {
  Pattern pattern;
  for (const Application& use : evaluation.applications) pattern.insert(use.key());
  return pattern;
}

std::string normalized_message(const std::string& message, bool has_own_classes) {
  static const RE2 class_name(R"(\b[A-Z]\w*)");
  static const RE2 varying(
      R"('[^']*'|"[^"]*"|‘[^’]*’|\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|\S*/\S*|[\w.]*\d[\w.]*|\w+\.[\w.]*\w|)"
      R"(\b(?i:bool|byte|char|short|int|long|half|float|double|complex\w*|nan|inf|true|false)\b)");
  static const RE2 runs(R"(_[^a-zA-Z]*)");
  std::string text = first_line(message);
  if (has_own_classes) RE2::GlobalReplace(&text, class_name, "_");
  while (RE2::GlobalReplace(&text, varying, "_") > 0) {
  }
  RE2::GlobalReplace(&text, runs, "_");
  return shortened(text, kLongestError);
}

std::string normalized_error(const Divergence& divergence) {
  if (!is_about_an_error(divergence.kind)) return "";
  return normalized_message(divergence.error.message, divergence.details.contains("observed")) +
         (divergence.error.where.empty() ? "" : " in " + divergence.error.where);
}

Pattern pattern_of(const Case& test_case, const Dialect& dialect) {
  if (test_case.is_catalogued) return call_pattern(test_case);
  if (test_case.is_python()) return construct_pattern(test_case);
  const Evaluation evaluation = evaluate(test_case, dialect);
  Pattern pattern = pattern_of(evaluation);
  pattern.merge(structure_of(test_case, evaluation));
  return pattern;
}

Pattern coarse(const Pattern& pattern) {
  Pattern merged;
  for (const std::string& key : pattern)
    merged.insert(absl::StrReplaceAll(key, {{":bool", ":int"}, {"ndarray", "numpy"}}));
  return merged;
}

std::string signature_of(const Failure& failure, const Pattern& pattern) {
  const std::string error = normalized_error(failure.divergence);
  // An adapter's folder differs between machines, and ids must not.
  return Path(failure.stage).filename().string() +
         (failure.pass.empty() ? "" : " " + failure.pass) + " | " +
         name_of(failure.divergence.kind) + " | " +
         (error.empty() ? absl::StrJoin(coarse(pattern), " ") : error);
}

std::string error_in(const std::string& signature, const std::string& origin) {
  const std::vector<std::string> parts = absl::StrSplit(signature, absl::MaxSplits(" | ", 2));
  if (parts.size() < 3 || parts[1] != name_of(DivergenceKind::kRaises)) return "";
  return std::string(absl::StripSuffix(parts[2], " in " + origin));
}

std::string id_of(const std::string& signature) {
  // FNV-1a, as a library's hash may change between its versions.
  uint32_t hash = 2166136261U;
  for (unsigned char byte : signature) hash = (hash ^ byte) * 16777619U;
  return absl::StrFormat("%08x", hash);
}

bool is_id(const std::string& text) {
  static const RE2 id("[0-9a-f]{8}(-[0-9a-f]{4})?");
  return RE2::FullMatch(text, id);
}

std::string title_of(const Failure& failure, const Case& minimized, const Evaluation& evaluation) {
  const Divergence& divergence = failure.divergence;
  std::vector<std::string> uses = minimized.is_catalogued ? needed_calls(minimized)
                                  : minimized.is_python() ? needed_labels(minimized)
                                                          : opaque_callees(minimized);
  for (const Application& use : evaluation.applications) {
    const auto format = [](std::string* out, const OperandClass& operand) {
      out->append(operand_text(operand));
    };
    const std::string operands = absl::StrJoin(use.operands, ", ", format);
    const std::string text = use.name[0] == '.'
                                 ? "Tensor" + use.name
                                 : (use.form == Form::kNumpy ? "np." : "") + use.name +
                                       (use.form == Form::kInplace ? "_(" : "(") + operands + ")";
    if (std::ranges::count(uses, text) == 0) uses.push_back(text);
  }
  std::string subject = uses.empty() ? "f" : absl::StrJoin(uses, ", ");
  if (minimized.is_catalogued) subject += dtypes_of_inputs(minimized);
  if (minimized.calls.size() > 1) subject += " on a later call";
  if (minimized.dynamic) subject += " with dynamic shapes";
  if (!failure.pass.empty()) subject += " after pass " + failure.pass;
  const size_t start = minimized.is_python() ? start_of_excerpt(divergence) : 0;
  const auto excerpt = [start](const std::string& text) {
    return (start > 0 ? "..." : "") + shortened(first_line(text.substr(start)), kLongestError);
  };
  const std::string expected = excerpt(divergence.expected);
  const std::string actual = excerpt(divergence.actual);
  if (divergence.kind == DivergenceKind::kRaises) return subject + " raises " + actual;
  if (divergence.kind == DivergenceKind::kMissingError)
    return subject + " does not raise " + expected;
  if (divergence.kind == DivergenceKind::kCrash) return subject + " crashes with " + actual;
  if (divergence.kind == DivergenceKind::kHang) return subject + " hangs";
  // An adapter names a promised layout by its test on the result.
  const nlohmann::json path = divergence.details.value("path", nlohmann::json::array());
  if (minimized.is_measured() && path.size() == 2 && path[0] == "globals" &&
      path[1].dump().starts_with("\"result"))
    return subject + " fails " + path[1].get<std::string>();
  if (minimized.is_measured() && is_in_a_side_effect(divergence))
    return subject + " leaves " + actual + ", not " + expected;
  return subject + (divergence.kind == DivergenceKind::kGradient ? " has gradient " : " gives ") +
         actual + ", not " + expected;
}

}  // namespace tensorsift
