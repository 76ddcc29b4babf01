// `check`, which `tensorsift.check` starts. That process is its worker, and words the verdict.
#include <absl/strings/strip.h>

#include <deque>

#include "base/advice.h"
#include "base/text.h"
#include "base/user_error.h"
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

  std::optional<FailingCase> failure_of(const Case& program) try {
    Evaluation expected = measure(target_, source_of(program, target_.dialect()));
    for (const CallRecord& call : expected.calls) {
      if (call.status == CallRecord::Status::kRaised)
        return refuse(program,
                      "it raises " + call.error.type + ": " + first_line(call.error.message));
    }
    Trial trial(target_, program, std::move(expected));
    trial.run(stage_);
    if (trial.failure()) return FailingCase{program, trial.failure()->divergence};
    if (const auto& suspicion = trial.suspicion()) {
      // Those that happen to agree would then pass for a verdict.
      if (suspicion->second == kDependsOnChance) verdict_["is_random"] = true;
      return skip(program, suspicion->second);
    }
    if (!trial.reached_leaf()) return skip(program, "torch.compile compiled no graph");
    verdict_["judged"][subject_of(program)] = true;
    return std::nullopt;
  } catch (const UserError& error) {
    return skip(program, error.what());
  }

  std::nullopt_t refuse(const Case& program, const std::string& how) {
    return skip(program,
                (stage_.compiles ? "eager" : "the reference") + (" takes none, as " + how));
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

  const Json& verdict() const { return verdict_; }

 private:
  // It tells the dtypes that the test has asked for apart.
  static std::string subject_of(const Case& program) {
    return first_line(program.preamble.back().name);
  }

  std::nullopt_t skip(const Case& program, const std::string& why) {
    verdict_["why"].emplace(subject_of(program), why);
    return std::nullopt;
  }

  Target& target_;
  const Stage& stage_;
  Json verdict_ = {{"judged", Json::object()}, {"why", Json::object()}, {"is_random", false}};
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
  const int64_t runs = options.campaign.runs.value_or(
      std::max(compiles ? kCompiledRuns : kRunsAgainstAReference, std::ssize(examples.recipes)));
  for (int64_t run = 0; run < runs; ++run) {
    if (run < std::ssize(examples.recipes))
      variants.emplace_back(target, choices, examples.recipes[run]);
    ExampleVariants& source = variants[run % variants.size()];
    const std::optional<Case> program = compiles ? source.next_with_calls() : source.next();
    if (!program) checker.refuse(examples.recipes[run % variants.size()], source.refusal());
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
