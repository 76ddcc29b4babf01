#include "triage/report/finding_details.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include "base/user_error.h"
#include "reference/judge/places.h"
#include "reference/language/case_json.h"
#include "triage/confirm/reproducer.h"
#include "triage/report/culprit.h"
#include "triage/report/elements.h"
#include "triage/report/issue.h"
#include "triage/report/short_script.h"
#include "triage/report/stack.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

constexpr size_t kLongestOutput = 10000;
constexpr size_t kLongestFact = 1000;
constexpr size_t kLongestOriginal = 20000;

// An error's cause stands at the end of its traceback.
std::string both_ends(const std::string& text) {
  if (text.size() <= kLongestOutput) return text;
  const size_t tail = text.size() - kLongestOutput * 3 / 4;
  const size_t line = text.find('\n', tail);
  return clipped(text, kLongestOutput / 4) + text.substr(line < text.size() - 1 ? line : tail);
}

Json fact_json(const Target& target, const Reduced& reduced) {
  const Divergence& fact = reduced.failure.divergence;
  const std::vector<std::string> parameters =
      reduced.is_modelled() ? reduced.test_case->parameters : std::vector<std::string>{};
  std::string place = place_text(fact.details.value("path", Json::array()), parameters);
  if (const Json index = fact.details.value("index", Json()); index.is_array())
    place += index_text(index, fact.details.value("part", Json()));
  if (fact.details.contains("other"))
    place += " and " + place_text(fact.details["other"], parameters);
  return {{"stage", Path(target.full_name(reduced.failure.stage)).filename()},
          {"call", fact.call},
          {"calls", reduced.test_case ? reduced.test_case->calls.size() : 1},
          {"place", place},
          {"is_a_number", fact.details.contains("low")},
          {"expected", clipped(fact.expected, kLongestFact)},
          {"actual", clipped(fact.actual, kLongestFact)}};
}

Json environment_json(const Target& target) {
  const TargetSettings& settings = target.settings();
  Json lines = Json::array();
  const auto add = [&lines](const std::string& name, const std::string& value) {
    if (!value.empty()) lines.push_back(Json::array({name, value}));
  };
  add("framework", target.version());
  add("device", target.device());
  add("hardware", describe_hardware());
  add("planted fault", settings.fault);
  for (const auto& [name, value] : settings.options)
    add("option " + name, value.empty() ? "true" : value);
  add("tensorsift", TENSORSIFT_VERSION);
  return lines;
}

// Those that the case has brought along, and minimizing could not drop.
Json options_json(const Source& source) {
  Json options = source.options;
  if (source.dynamic) options["dynamic"] = "true";
  return options;
}

// Each operator of the case, with the dtype of each of its tensors.
Json operators_json(const Evaluation& evaluation) {
  Json operators = Json::object();
  for (const Application& use : evaluation.applications) {
    for (const OperandClass& operand : use.operands) {
      if (operand.container != Container::kTensor) continue;
      Json& dtypes = operators[use.name];
      const Json dtype = name_of(operand.dtype);
      if (std::count(dtypes.begin(), dtypes.end(), dtype) == 0) dtypes.push_back(dtype);
    }
  }
  return operators;
}

Json stage_result_json(const StageResult& result) {
  return {{"stage", result.stage},
          {"verdict", result.verdict},
          {"result", result.result},
          {"note", result.note}};
}

// A finding that is replayed has only its minimized case to offer, so an earlier original stays.
Case kept_original(const Path& home, const Case& original, const Case& minimized) {
  const Path path = home / "original.json";
  if (serialize(original) == serialize(minimized) && std::filesystem::exists(path)) {
    try {
      return parse_case(read_file(path));
    } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): a damaged one is replaced.
    }
  }
  write_file(path, to_json(original).dump(1) + "\n");
  return original;
}

// All that needs no further run.
Json first_details(const Target& target, const Path& reproducer, const Case& original,
                   const Reduced& reduced) {
  Json details = {{"format", "tensorsift-details"},
                  {"version", kDetailsVersion},
                  {"source", reduced.source.text},
                  {"fact", fact_json(target, reduced)},
                  {"environment", environment_json(target)},
                  {"options", options_json(reduced.source)},
                  {"original", nullptr},
                  {"stages", Json::array()},
                  {"baseline", nullptr},
                  {"elements", nullptr}};
  if (reduced.test_case) {
    if (reduced.is_modelled())
      details["operators"] = operators_json(evaluate(*reduced.test_case, target.dialect()));
    details["original"] = {
        {"source", clipped(print_snippet(original, target.dialect()), kLongestOriginal)},
        {"statements", original.statement_count()},
        {"calls", original.calls.size()}};
  }
  const Divergence& fact = reduced.failure.divergence;
  std::string output = failing_output(target, reproducer);
  if (fact.kind == DivergenceKind::kCrash) {
    // If the reproducer survived, the worker's last words are all there is.
    const std::string stack = python_stack_in(output.empty() ? fact.error.message : output);
    details["python_stack"] = clipped(stack, kLongestOutput);
    static const RE2 module_list("Extension modules: .*\n");
    if (!stack.empty()) absl::StrReplaceAll({{stack, ""}}, &output);
    RE2::GlobalReplace(&output, module_list, "");
  }
  details["output"] = both_ends(output);
  return details;
}

}  // namespace

void write_details(Target& target, const Path& folder, const Finding& finding, const Case& original,
                   const Reduced& reduced) {
  const Clock::time_point start = Clock::now();
  const Path reproducer = folder / finding.reproducer();
  const Path home = reproducer.parent_path();
  const Case first = reduced.test_case ? kept_original(home, original, *reduced.test_case) : Case{};
  Json details = first_details(target, reproducer, first, reduced);
  const auto write = [&] {
    details["seconds"] = seconds_since(start);
    write_file(home / kDetailsFile, with_printable_text(details).dump(1) + "\n");
    // A finding without an issue gets its details again when its campaign is resumed.
    if (details["stages"].empty()) return;
    write_file(home / kIssueFile, issue_text(finding, details, read_file(reproducer)));
  };
  // What follows takes time, and the campaign may be stopped in it.
  write();

  const std::vector<StageResult> stages = stage_results(target, reduced);
  const std::optional<StageResult> baseline = float64_baseline(target, reduced);
  for (const StageResult& result : stages) details["stages"].push_back(stage_result_json(result));
  if (baseline) details["baseline"] = stage_result_json(*baseline);
  details["elements"] = differing_elements(reduced, target.dialect(), stages, baseline);
  write();

  if (const std::optional<ShortScript> script = short_script(target, finding, reduced)) {
    details["script"] = {{"text", script->text}, {"output", both_ends(script->output)}};
    write();
  }
  if (const std::string culprit = finding.is_intermittent() ? "" : culprit_of(target, reduced);
      !culprit.empty()) {
    details["culprit"] = culprit;
    write();
  }
  if (finding.kind != DivergenceKind::kCrash) return;
  details["native_stack"] = clipped(native_stack(target, reproducer), kLongestOutput);
  write();
}

}  // namespace tensorsift
