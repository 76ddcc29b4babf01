#include "triage/report/issue.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "targets/snippet_file.h"
#include "triage/report/issue_template.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

// GitHub takes 65,536 characters.
constexpr size_t kLongestReproducerInIssue = 30000;
constexpr const char* kPyTorchStages =
    "The stages after eager are backends of `torch.compile`; `dynamo` is `backend=\"eager\"`.\n\n";

bool is_on_pytorch(const Finding& finding) { return finding.stage.starts_with("torch:"); }

std::string text_of(const Json& object, const char* key) { return object.value(key, ""); }

// A range as its middle, in as few digits as tell it from `actual`. Any other text stays.
std::string plain_number(const std::string& text, const std::string& actual) {
  const Json range = Json::parse(text, nullptr, false);
  if (!range.is_array() || range.size() != 2 || !range[0].is_number() || !range[1].is_number())
    return text;
  const double low = range[0];
  const double high = range[1];
  for (int digits = 1;; ++digits) {
    std::string middle = absl::StrFormat("%.*g", digits, low / 2 + high / 2);
    const double rounded = std::strtod(middle.c_str(), nullptr);
    const bool differs =
        middle != absl::StrFormat("%.*g", digits, std::strtod(actual.c_str(), nullptr));
    if (digits >= 17 || (differs && low <= rounded && rounded <= high))
      return rounded == std::trunc(rounded) && std::abs(rounded) < 1e9
                 ? absl::StrFormat("%.1f", rounded)
                 : middle;
  }
}

// An observation of Python marks an object that it has met before.
std::string with_identities(std::string text) {
  static const RE2 met_before("<as in ([^<>]+)>");
  RE2::GlobalReplace(&text, met_before, R"(<the very object \1>)");
  return text;
}

// A Python list may look like a range.
std::string expected_text(const Json& details) {
  const Json& fact = details.at("fact");
  const std::string expected = text_of(fact, "expected");
  return fact.value("is_a_number", false) ? plain_number(expected, text_of(fact, "actual"))
                                          : expected;
}

std::string heading_of(const Finding& finding, const Json& details) {
  const std::string stage = text_of(details.at("fact"), "stage");
  const std::string title = finding.title.substr(0, finding.title.rfind("; likewise "));
  return "[" + stage.substr(stage.rfind(':') + 1) + "] " +
         absl::StrReplaceAll(title, {{", not " + text_of(details["fact"], "expected"),
                                      " instead of " + expected_text(details)},
                                     {", given a particular value", ""},
                                     {", a particular value", ""}});
}

std::string fact_text(const Finding& finding, const Json& details) {
  const Json& fact = details.at("fact");
  std::string text = "The first stage that is wrong is " + markdown_code(text_of(fact, "stage"));
  if (!finding.pass.empty()) text += ", after its pass " + markdown_code(finding.pass);
  if (fact.value("calls", 1) > 1) {
    absl::StrAppend(&text, ", on call ", fact.at("call").get<int>() + 1, " of ",
                    fact.at("calls").get<int>());
  }
  text += ".";
  if (finding.conditions && std::ranges::none_of(*finding.conditions, needs_an_extreme_value) &&
      !finding.conditions->contains(kNotMinimized) &&
      !finding.conditions->contains(kParticularValues))
    text += " It needs no extreme value.";
  text += "\n\n";
  const auto add = [&text](const char* name, const std::string& code) {
    if (!code.empty()) absl::StrAppend(&text, "- ", name, ": ", markdown_code(code), "\n");
  };
  add("Expected", with_identities(expected_text(details)));
  add("Actual", with_identities(text_of(fact, "actual")));
  if (!details.at("baseline").is_null()) {
    add("Eager in float64", text_of(details["baseline"], "result"));
    if (details["baseline"].at("verdict") != Json(Verdict::kSkipped))
      add("There", text_of(details["baseline"], "note"));
  }
  if (finding.kind == DivergenceKind::kGradient)
    text += "- These are for an upstream gradient of `(1 + i % 7) / 4` in element `i`\n";
  add("Flags needed",
      absl::StrJoin(details.at("options").get<AdapterOptions>(), " ", absl::PairFormatter("=")));
  add("Right without", text_of(details, "culprit"));
  add("Raised in", finding.origin);
  if (const size_t alike = finding.title.rfind("; likewise "); alike != std::string::npos)
    add("Also wrong", finding.title.substr(alike + std::strlen("; likewise ")));
  if (finding.conditions && finding.conditions->contains(kWithinTolerance))
    text += "\nThe difference is **within** the default tolerances of `assert_close`.\n";
  if (finding.is_intermittent()) {
    absl::StrAppend(&text, "\nIt does not fail every time: ", finding.failures, " of ",
                    finding.attempts, " fresh processes did.\n");
  }
  return text;
}

std::string stages_text(const Json& stages) {
  std::string text = "| stage | verdict | result | note |\n| --- | --- | --- | --- |\n";
  for (const Json& result : stages) {
    const Verdict verdict = result.at("verdict");
    const std::string words = verdict == Verdict::kAgree     ? "right"
                              : verdict == Verdict::kDiverge ? "**wrong**"
                              : verdict == Verdict::kSkipped ? "not judged"
                                                             : name_of(verdict);
    // Only the note of a stage that failed can quote the framework.
    const std::string note = text_of(result, "note");
    absl::StrAppend(&text, "| ", markdown_code(text_of(result, "stage"), true), " | ", words, " | ",
                    markdown_code(text_of(result, "result"), true), " | ",
                    verdict == Verdict::kAgree || verdict == Verdict::kSkipped
                        ? markdown_words(note)
                        : markdown_code(note, true),
                    " |\n");
  }
  return text;
}

std::string folded(const char* summary, const std::string& body) {
  return absl::StrCat("\n<details><summary>", summary, "</summary>\n\n", body, "\n</details>\n");
}

std::string elements_text(const Json& elements) {
  return markdown_words(text_of(elements, "note")) +
         " The allowed range is computed apart from the framework, in extended precision, and "
         "covers rounding, fusion and any order of summation.\n\n" +
         markdown_table(elements);
}

std::string code_text(const Json& details, const std::string& reproducer) {
  if (details.contains("script"))
    return markdown_block(text_of(details["script"], "text"), "python");
  return (reproducer.size() > kLongestReproducerInIssue ? "Its start; attach `reproducer.py`.\n\n"
                                                        : "") +
         markdown_block(clipped(reproducer, kLongestReproducerInIssue), "python");
}

std::string logs_text(const Json& details) {
  std::string text;
  // A crash prints nothing but under the reproducer's handler.
  const bool has_own_output = details.contains("script") && !details.contains("python_stack");
  for (const std::string& log : {text_of(has_own_output ? details["script"] : details, "output"),
                                 text_of(details, "python_stack")}) {
    if (!log.empty()) text += markdown_block(log, "text");
  }
  const std::string native = text_of(details, "native_stack");
  return native.empty() ? text : text + folded("Native stack", markdown_block(native, "text"));
}

}  // namespace

std::string issue_text(const Finding& finding, const Json& details, const std::string& reproducer) {
  const IssueTemplate& form = *std::ranges::find_if(kIssueTemplates, [&](const IssueTemplate& one) {
    return finding.stage.starts_with(one.stages);
  });
  std::string text =
      absl::StrCat("# ", markdown_code(with_identities(heading_of(finding, details))),
                   "\n\n> A fuzzer found this: tensorsift, finding ", markdown_code(finding.id),
                   ". A person must check it, search the tracker, and file it.",
                   std::string(form.request), "\n");
  const auto add = [&text](std::string_view heading, const std::string& body) {
    if (body.empty()) return;
    if (!heading.empty()) text.append("\n### ").append(heading).append("\n");
    text += "\n" + body;
  };
  add(form.description, fact_text(finding, details));
  add(form.code, code_text(details, reproducer));
  const bool is_compiled = is_on_pytorch(finding) && details.at("stages").size() > 1;
  add("", (is_compiled ? kPyTorchStages : "") + stages_text(details.at("stages")) +
              (details.at("elements").is_null()
                   ? ""
                   : folded("The wrong elements", elements_text(details["elements"]))));
  add(form.logs, logs_text(details));
  std::string versions;
  for (const Json& line : details.at("environment"))
    versions += line[0].get<std::string>() + ": " + line[1].get<std::string>() + "\n";
  add(form.versions, markdown_block(versions, "text"));
  return text;
}

}  // namespace tensorsift
