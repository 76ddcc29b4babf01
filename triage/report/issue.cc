#include "triage/report/issue.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "targets/snippet_file.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

// GitHub takes 65,536 characters.
constexpr size_t kLongestReproducerInIssue = 30000;
constexpr const char* kPyTorchStages =
    "The stages after eager are backends of `torch.compile`; `dynamo` is `backend=\"eager\"`.\n\n";

bool is_on_pytorch(const Finding& finding) { return finding.stage.starts_with("torch:"); }

std::string text_of(const Json& object, const char* key) { return object.value(key, ""); }

std::string fact_text(const Finding& finding, const Json& details) {
  const Json& fact = details.at("fact");
  std::string text = "The first stage that is wrong is " + markdown_code(text_of(fact, "stage"));
  if (!finding.pass.empty()) text += ", after its pass " + markdown_code(finding.pass);
  if (fact.value("calls", 1) > 1) {
    absl::StrAppend(&text, ", on call ", fact.at("call").get<int>() + 1, " of ",
                    fact.at("calls").get<int>());
  }
  text += ".\n\n";
  const std::string place = text_of(fact, "place");
  if (!place.empty()) text += "- In: " + markdown_code(place) + "\n";
  text += "- Expected: " + markdown_code(text_of(fact, "expected")) + "\n";
  text += "- Actual: " + markdown_code(text_of(fact, "actual")) + "\n";
  if (finding.kind == DivergenceKind::kGradient)
    text += "- Upstream gradient: `(1 + i % 7) / 4` for element `i` of each output\n";
  if (finding.conditions && !finding.conditions->empty())
    text += "- Needs: " + markdown_code(absl::StrJoin(*finding.conditions, "; ")) + "\n";
  if (details.contains("culprit"))
    text += "- Right without: " + markdown_code(text_of(details, "culprit")) + "\n";
  if (!finding.origin.empty()) text += "- Raised in: " + markdown_code(finding.origin) + "\n";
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
                              : verdict == Verdict::kSkipped ? "not run"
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

std::string float64_text(const Json& baseline) {
  const std::string note = text_of(baseline, "note");
  if (baseline.at("verdict").get<Verdict>() == Verdict::kSkipped)
    return markdown_words(note) + "\n";
  std::string text = "With every float input and cast widened to float64, eager gives " +
                     markdown_code(text_of(baseline, "result")) + ".";
  return text + (note.empty() ? "" : " " + markdown_code(note)) + "\n";
}

std::string elements_text(const Finding& finding, const Json& elements) {
  std::string text = markdown_words(text_of(elements, "note")) +
                     " The allowed range is computed apart from the framework, in extended "
                     "precision, and covers rounding, fusion and any order of summation.\n\n" +
                     markdown_table(elements);
  if (is_on_pytorch(finding)) {
    text += elements.at("within_default_tolerances") == true
                ? "\nThe difference is **within** the default tolerances of "
                  "`torch.testing.assert_close`.\n"
                : "\nThe difference is beyond the default tolerances of "
                  "`torch.testing.assert_close`.\n";
  }
  return text;
}

}  // namespace

std::string issue_text(const Finding& finding, const Json& details, const std::string& reproducer) {
  std::string text =
      "# " + markdown_code("[" + text_of(details.at("fact"), "stage") + "] " + finding.title) +
      "\n\n" + fact_text(finding, details);
  const auto add = [&text](std::string_view heading, const std::string& body) {
    text.append("\n## ").append(heading).append("\n\n").append(body);
  };
  add("Reproducer",
      (reproducer.size() > kLongestReproducerInIssue ? "Its start; attach `reproducer.py`.\n\n"
                                                     : "") +
          markdown_block(clipped(reproducer, kLongestReproducerInIssue), "python"));
  for (const auto& [key, heading] :
       {std::pair("output", "Output"), std::pair("python_stack", "Python stack"),
        std::pair("native_stack", "Native stack")}) {
    if (!text_of(details, key).empty()) add(heading, markdown_block(text_of(details, key), "text"));
  }
  add("Ablation",
      (is_on_pytorch(finding) ? kPyTorchStages : "") + stages_text(details.at("stages")));
  if (!details.at("baseline").is_null())
    add("Higher-precision baseline", float64_text(details["baseline"]));
  if (!details.at("elements").is_null())
    add("Differing elements", elements_text(finding, details["elements"]));
  std::string versions;
  for (const Json& line : details.at("environment"))
    versions += line[0].get<std::string>() + ": " + line[1].get<std::string>() + "\n";
  add("Versions", markdown_block(versions, "text"));
  return text + "\nFound by a fuzzer: tensorsift, finding " + markdown_code(finding.id) + ".\n";
}

}  // namespace tensorsift
