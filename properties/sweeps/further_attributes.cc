#include "properties/sweeps/further_attributes.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "fuzz/generate/choices.h"
#include "properties/sweeps/causes.h"
#include "targets/printing/python_literals.h"
#include "targets/verdict.h"

namespace tensorsift::sweeps {
namespace {

constexpr size_t kUsesInSample = 12;

// A tracer that falls back to Python promises all that eager does. One that builds a whole graph
// does not, and the compilers behind a tracer never see an attribute.
bool is_tracer(const Stage& stage, const Dialect& dialect) {
  const Features features = dialect.features_of(stage.name);
  return stage.compiles && !stage.packs && features.has(Feature::kPython) &&
         features.has(Feature::kPlainResults) && features.has(Feature::kTensorValues);
}

// Whether the worker sent all of it, rather than its repr.
bool is_comparable(const Value& value) {
  if (value.collection) return std::ranges::all_of(value.items(), is_comparable);
  return value.kind != Value::Kind::kOther;
}

class AttributeFinder {
 public:
  AttributeFinder(Target& target, const Value& tensor)
      : target_(target), literal_(python_literal(tensor, target.dialect())) {}

  Source snippet(const std::string& expression, int calls = 1) const {
    const std::vector<std::string> inputs(calls, python_tuple({literal_}));
    return {absl::StrCat("import numpy as np\n", absl::StrJoin(target_.dialect().imports, "\n"),
                         "\n\n\ndef f(x):\n    return ", expression,
                         "\n\n\ndef inputs():\n    return [", absl::StrJoin(inputs, ", "), "]\n")};
  }

  // Its value on the eager stage, if two equal tensors agree on it, as they do not on an address.
  std::optional<Value> steady_value(const std::string& expression) const {
    const Run run = target_.run(target_.eager(), snippet(expression, 2));
    const auto returned = [](const CallRecord& call) {
      return call.status == CallRecord::Status::kReturned && is_comparable(call.result);
    };
    if (run.lost || !std::ranges::all_of(run.calls, returned) ||
        !is_allowed(run.calls[0].result, run.calls[1].result, target_.dialect()))
      return std::nullopt;
    return run.calls[0].result;
  }

  // Names that end in an underscore write, and operators have properties of their own.
  std::vector<std::string> uses() const {
    const std::optional<Value> names = steady_value(
        "[name for name in dir(x) if name.isidentifier() and '_' not in (name[0], name[-1])]");
    std::vector<std::string> found;
    for (const Value& name : names ? names->items() : std::vector<Value>{}) {
      const std::string read = "x." + name.text;
      const std::string probe = "callable(" + read + ")";
      const std::optional<Value> is_method =
          find_operator(name.text) == nullptr ? steady_value(probe) : std::nullopt;
      if (!is_method) continue;
      if (target_.dialect().attributes.contains(name.text)) {
        found.push_back(probe);
      } else if (std::string use = is_method->to_bool() ? read + "()" : read; steady_value(use)) {
        found.push_back(std::move(use));
      }
    }
    return found;
  }

 private:
  Target& target_;
  std::string literal_;
};

bool is_promised(const Divergence& divergence, Features features) {
  return (divergence.kind != DivergenceKind::kAlias || features.has(Feature::kAliasing)) &&
         (divergence.kind != DivergenceKind::kMutation || features.has(Feature::kMutation));
}

}  // namespace

void compare_further_attributes(const CheckContext& context, const Value& tensor,
                                Outcome& outcome) {
  Target& target = context.target;
  std::vector<Stage> tracers = target.stages();
  std::erase_if(tracers, [&](const Stage& stage) { return !is_tracer(stage, target.dialect()); });
  if (tracers.empty()) return;
  const AttributeFinder finder(target, tensor);
  std::vector<std::string> uses = finder.uses();
  if (context.is_short) {
    SeededChoices(context.seed).shuffle(uses);
    uses.resize(std::min(uses.size(), kUsesInSample));
  }
  if (uses.empty()) return;

  Causes causes(target, outcome);
  Table table{.title = "Further attributes",
              .note = "Each is compared with the eager stage, on one matrix.",
              .columns = {"use", "verdict"}};
  std::map<std::string, std::vector<std::string>> unmarked;
  for (const std::string& use : uses) {
    const Source source = finder.snippet(use);
    FileJudgement judged;
    for (size_t i = 0; i < tracers.size() && judged.verdict == Verdict::kAgree; ++i)
      judged = judge_snippet(target, tracers[i], source);
    const std::optional<Failure>& failure = judged.failure;
    if (judged.verdict == Verdict::kDiverge &&
        !is_promised(failure->divergence, target.dialect().features_of(failure->stage)))
      judged.verdict = Verdict::kUnsupported;
    const bool is_decided =
        judged.verdict == Verdict::kAgree || judged.verdict == Verdict::kDiverge;
    ++(is_decided ? outcome.cases : outcome.inapplicable);
    if (judged.verdict != Verdict::kDiverge) {
      unmarked[name_of(judged.verdict)].push_back(use);
      continue;
    }
    const std::string summary = summary_of(failure->divergence);
    table.rows.push_back({{use}, {failure->stage + ": " + summary, true}});
    if (causes.is_first(*failure, use)) {
      outcome.script_violations.push_back(
          {source, use, absl::StrCat(use, " differs from eager: ", summary), failure->stage});
    }
  }
  absl::StrAppend(&outcome.note, "; ", uses.size(), " further uses compared with eager, ",
                  table.rows.size(), " deviate");
  for (const auto& [verdict, members] : unmarked)
    table.rows.push_back({{absl::StrJoin(members, ", ")}, {verdict}});
  outcome.tables.push_back(std::move(table));
}

}  // namespace tensorsift::sweeps
