// The two oracles as checks on each other.
#include <iostream>

#include "bench/measurements.h"
#include "fuzz/generate/generator.h"
#include "fuzz/job/batches.h"
#include "fuzz/job/job.h"
#include "reference/language/element_bytes.h"
#include "targets/trial.h"

namespace tensorsift::bench {
namespace {

constexpr size_t kPackSize = 16;

Value compacted(const Value& value) {
  return map_arrays(value, [](const Value& leaf) {
    const Array& array = *leaf.array;
    Array compact = compact_array(to_bytes(array), array.dtype, array.shape, array.container);
    compact.storage = array.storage;
    compact.requires_grad = array.requires_grad;
    return Value::of(std::move(compact));
  });
}

// One run of the stage serves both oracles.
std::vector<CallRecord> compacted(std::vector<CallRecord> calls) {
  for (CallRecord& call : calls) {
    for (Value* value : {&call.result, &call.globals}) *value = compacted(*value);
    for (std::vector<Value>* values : {&call.arguments, &call.gradients})
      *values = compacted(Value::tuple(*values)).items();
  }
  return calls;
}

class OracleComparison {
 public:
  OracleComparison(Target& target, uint64_t seed)
      : target_(target),
        stage_(target.stages().back()),
        profile_(target.dialect(), features_of(target)),
        choices_(seed),
        sweep_(profile_, choices_) {}

  Json run(int count) {
    // Single operators on special values and whole programs, by turns.
    for (bool is_single = true; counts_["cases"] < count; is_single = !is_single) {
      std::vector<Case> cases;
      while (cases.size() < kPackSize) {
        Case test_case = is_single      ? sweep_.next(1)
                         : stage_.packs ? generate_program(profile_, choices_)
                                        : generate(profile_, choices_);
        if (is_judged(test_case)) cases.push_back(std::move(test_case));
      }
      run_pack(cases);
    }
    return counts_;
  }

 private:
  bool is_judged(const Case& test_case) {
    const Trial trial(target_, test_case, evaluate(test_case, target_.dialect()));
    const bool can_pack =
        !stage_.packs || (!test_case.dynamic && !trial.expected().used.has(Feature::kErrors));
    return can_pack && trial.suits(stage_) && !trial.failure() && !trial.was_declined() &&
           !trial.expected().is_inconclusive();
  }

  void run_pack(std::span<const Case> cases) {
    if (cases.size() == 1) return compare(cases[0], target_.run(stage_, cases[0]));
    std::vector<const Case*> members;
    for (const Case& test_case : cases) members.push_back(&test_case);
    if (const auto runs = stage_.packs ? target_.run_packed(stage_, members).runs : std::nullopt) {
      for (size_t i = 0; i < cases.size(); ++i) compare(cases[i], runs->at(i));
      return;
    }
    run_pack(cases.first(cases.size() / 2));
    run_pack(cases.subspan(cases.size() / 2));
  }

  void compare(const Case& test_case, const Run& run) {
    if (run.lost) return;
    const Dialect& dialect = target_.dialect();
    const JudgeRules rules{dialect, dialect.features_of(stage_.name), &stage_.terms};
    const Judgement computed =
        judge(evaluate(test_case, dialect), target_.run(target_.eager(), test_case).calls,
              run.calls, rules);
    const Source source = source_of(test_case, dialect);
    Evaluation eager = measure(target_, source);
    // A pack's run has no tests of layouts among its globals.
    for (size_t call = 0; stage_.packs && call < eager.calls.size(); ++call)
      eager.calls[call].globals = Value::of(Value::Kind::kDict, {});
    const Judgement measured = judge(eager, eager.calls, compacted(run.calls), rules);
    const char* outcome =
        computed.divergence ? (measured.divergence ? "both diverge" : "only the reference diverges")
        : measured.suspicion                  ? "suspect"
        : !measured.divergence                ? "both agree"
        : computed.unconstrained_elements > 0 ? "alarm where the reference is unconstrained"
                                              : "false alarm";
    ++counts_["cases"];
    ++counts_[outcome];
    if (computed.divergence || !measured.divergence) return;
    const Divergence& alarm = *measured.divergence;
    std::cout << Json{{"outcome", outcome},         {"kind", alarm.kind},
                      {"expected", alarm.expected}, {"actual", alarm.actual},
                      {"details", alarm.details},   {"source", source.text}}
              << '\n'
              << std::flush;
  }

  Target& target_;
  const Stage& stage_;
  Profile profile_;
  SeededChoices choices_;
  Sweep sweep_;
  std::map<std::string, int> counts_;
};

// The number of cases up to the first that diverges, or 0. The generator still asks the reference
// what is valid, and what a stage promises.
int cases_to_find(const std::string& fault, const std::string& stage_name, double seconds,
                  uint64_t seed) {
  const ScratchFolder scratch;
  Target target({.name = "engine:" + stage_name,
                 .fault = fault,
                 .timeout_seconds = 1,
                 .scratch = scratch.path()});
  const Stage& stage = target.stage(stage_name);
  const Profile profile(target.dialect(), features_of(target));
  SeededChoices choices(seed);
  const Deadline deadline = after_seconds(seconds);
  for (int cases = 1; Clock::now() < deadline; ++cases) {
    const Case test_case = generate(profile, choices);
    if (!profile.features.covers(evaluate(test_case, target.dialect()).used)) continue;
    Trial trial(target, source_of(test_case, target.dialect()));
    trial.run(stage);
    if (trial.failure()) return cases;
  }
  return 0;
}

}  // namespace

void compare_oracles(const std::string& name, const std::string& python, int count, uint64_t seed) {
  const ScratchFolder scratch;
  Target target({.name = name, .python = python, .scratch = scratch.path()});
  std::cout << OracleComparison(target, seed).run(count) << '\n';
}

void find_faults_by_measuring(double seconds, uint64_t seed) {
  std::vector<FaultDescription> faults = engine_faults();
  // Without a fault, nothing may be found.
  for (const char* stage : {"legacy", "ir", "traced"}) faults.push_back({.stage = stage});
  for (const FaultDescription& fault : faults) {
    if (fault.stage == "eager" || fault.device != "cpu") continue;
    const int cases = cases_to_find(fault.name, fault.stage, seconds, seed);
    std::cout << Json{{"fault", fault.name},
                      {"stage", fault.stage},
                      {"found", cases > 0},
                      {"cases", cases}}
              << '\n'
              << std::flush;
  }
}

}  // namespace tensorsift::bench
