// `check`, which `tensorsift.check` starts. That process is its worker, and words the verdict.
#include <absl/strings/strip.h>

#include <deque>

#include "base/advice.h"
#include "base/text.h"
#include "catalogue/program.h"
#include "cli/output.h"
#include "fuzz/generate/example_variants.h"
#include "reference/judge/places.h"
#include "targets/examples.h"
#include "targets/measured/measured_oracle.h"
#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

constexpr int64_t kRunsAgainstAReference = 100;
constexpr int64_t kCompiledRuns = 8;
constexpr double kSecondsToShrink = 60;
// A test has its own limit, and may well be sitting in a debugger.
constexpr double kCallersSeconds = 1e7;

struct FailingCase {
  Case program;
  Divergence divergence;
};

std::vector<DType> dtypes_in(const Case& program) {
  std::vector<DType> dtypes;
  for (const Input& input : inputs_of(program)) dtypes.push_back(input.dtype);
  return dtypes;
}

class Checker {
 public:
  explicit Checker(Target& target) : target_(target), stage_(target.stages().back()) {}

  std::optional<FailingCase> failure_of(const Case& program) {
    std::optional<Evaluation> expected = measured_oracle(target_).expect(program);
    if (!expected) return skip("its results are too large, or cannot be read");
    for (const CallRecord& call : expected->calls) {
      if (call.status == CallRecord::Status::kRaised)
        return refuse("it raises " + call.error.type + ": " + first_line(call.error.message));
    }
    Trial trial(target_, program, *std::move(expected));
    trial.run(stage_);
    if (trial.failure()) return FailingCase{program, trial.failure()->divergence};
    if (trial.suspicion()) return skip("the results differ, but " + trial.suspicion()->second);
    if (!trial.reached_leaf()) return skip("torch.compile compiled no graph");
    ++judged_;
    return std::nullopt;
  }

  std::nullopt_t refuse(const std::string& how) {
    return skip((stage_.compiles ? "eager" : "the reference") + (" takes none, as " + how));
  }

  FailingCase shrunk(FailingCase failing) const {
    failing.program.calls.resize(failing.divergence.call + 1);
    // The function need not have another dtype.
    const Check check = [on_stage = check_on(target_, stage_), dtypes = dtypes_in(failing.program)](
                            const Case& candidate, Evaluation expected) {
      return dtypes_in(candidate) == dtypes ? on_stage(candidate, std::move(expected))
                                            : CheckResult::unknown("it has other dtypes");
    };
    Minimizer minimizer(failing.program, failing.divergence, measured_oracle(target_), check,
                        after_seconds(kSecondsToShrink));
    for (const auto pass : {drop_settings, drop_row_traits, least_sizes, shrink_inputs,
                            drop_row_traits, least_sizes, plain_ranges})
      pass(minimizer);
    return {minimizer.best(), minimizer.divergence()};
  }

  Json verdict() const { return {{"judged", judged_}, {"why", why_}}; }

 private:
  std::nullopt_t skip(const std::string& why) {
    if (why_.empty()) why_ = why;
    return std::nullopt;
  }

  Target& target_;
  const Stage& stage_;
  int64_t judged_ = 0;
  std::string why_;  // The first input was not judged.
};

Json failure_json(const FailingCase& failing) {
  const auto& [program, divergence] = failing;
  Json path = divergence.details.value("path", Json::array());
  // The program returns a tuple of what the function does.
  if (path.size() > 1 && path[0] == "result") path.erase(1);
  const std::string place =
      place_text(path, program.parameters) + index_text(divergence.details.value("index", Shape{}),
                                                        divergence.details.value("part", Json()));
  std::string title = title_of({"", divergence}, program, {});
  // A title has only the start of an error.
  if (divergence.kind == DivergenceKind::kRaises)
    title = label_of(program.body[0]) + " raises " + divergence.actual;
  Json calls = Json::array();
  for (const Call& call : program.calls) calls.push_back(names_of(call, &Node::name));
  return {{"title", title + (place.empty() ? "" : ", in " + place)},
          {"definitions", program.preamble.back().name},
          {"call", std::string(absl::StripPrefix(program.body[0].name, "v0 = "))},
          {"calls", calls}};
}

}  // namespace

int check_command(const Options& options) {
  TargetSettings settings = options.target;
  settings.name = "torch";
  settings.timeout_seconds = settings.start_seconds = kCallersSeconds;
  Target target(settings);
  const bool compiles = target.stages().back().compiles;
  const Examples examples = read_examples(target);
  Checker checker(target);
  std::optional<FailingCase> failing;
  for (const Case& given : examples.given) {
    if (!failing) failing = checker.failure_of(given);
  }

  // Even then, as only a recipe can be shrunk.
  SeededChoices choices(options.campaign.seed);
  std::deque<ExampleVariants> variants;
  const int64_t runs =
      options.campaign.runs.value_or(compiles ? kCompiledRuns : kRunsAgainstAReference);
  for (int64_t run = 0; run < runs; ++run) {
    if (run < std::ssize(examples.recipes))
      variants.emplace_back(target, choices, examples.recipes[run]);
    ExampleVariants& source = variants[run % variants.size()];
    const std::optional<Case> program = compiles ? source.next_with_calls() : source.next();
    if (!program) checker.refuse(source.refusal());
    if (const auto varied = program ? checker.failure_of(*program) : std::nullopt) {
      failing = checker.shrunk(*varied);
      break;
    }
  }
  Json verdict = checker.verdict();
  if (failing) verdict["failure"] = failure_json(*failing);
  print_json(verdict);
  return failing ? kNewFinding : kNothingNew;
}

}  // namespace tensorsift
