#include "triage/report/stage_results.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "base/text.h"
#include "reference/judge/places.h"
#include "reference/language/element_bytes.h"
#include "reference/numbers/number_text.h"
#include "targets/measured/measurement.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

// The stages after one that hangs mostly hang too, and each would wait for its whole timeout.
constexpr double kSecondsAfterAHang = 20;
// No further stage is begun after this long.
constexpr double kSecondsForAllStages = 90;
constexpr size_t kLongestResult = 160;

std::string brief(std::string_view text) { return clipped(first_line(text), kLongestResult); }

std::string described(const Value& value) {
  if (value.is_none()) return "None";
  if (value.collection) return value.type_name() + " of " + std::to_string(value.items().size());
  if (value.kind == Value::Kind::kDType) return std::string(name_of(value.dtype));
  if (!value.array) return brief(value.text.empty() ? value.type_name() : value.text);
  if (value.is(Container::kPythonScalar)) return value.type_name();
  const std::string dtype(name_of(value.array->dtype));
  if (value.is_scalar()) return "np." + dtype;
  return dtype + " " + value.type_name() + " of shape " + shape_text(value.array->shape);
}

std::string element_or_whole(const Value& value, const Json& fact) {
  if (!value.array || !fact.contains("index")) return described(value);
  const Array& array = *value.array;
  const Shape index = fact["index"];
  if (!std::ranges::equal(index, array.shape, std::less{})) return described(value);
  const Element& element = array.storage->elements[array.positions()[ravel(index, array.shape)]];
  return interval_text(fact.value("part", Json()) == "imag" ? element.imag : element.real,
                       array.dtype);
}

std::string lost_text(const Divergence& loss) {
  if (loss.kind == DivergenceKind::kCrash) return "crashes with " + loss.actual;
  return absl::StrFormat("no answer in %g s", loss.details.value("seconds", 0.0));
}

// What `run` has where `fact` was violated. The verdict is left to the caller.
StageResult observe(std::string name, const Run& run, const Divergence& fact) {
  StageResult result{.stage = std::move(name)};
  if (run.lost) {
    result.result = lost_text(*run.lost);
    return result;
  }
  const CallRecord& call = run.calls.at(fact.call);
  if (call.status == CallRecord::Status::kRaised) {
    result.result = brief("raises " + call.error.type + ": " + call.error.message);
    return result;
  }
  const Value* value = value_at(call, fact.details.value("path", Json::array({"result"})));
  if (value == nullptr) {
    result.result = "returns " + described(call.result);
    return result;
  }
  result.value = *value;
  const Value* other = value_at(call, fact.details.value("other", Json::array()));
  if (other != nullptr && other->array && value->array) {
    result.result =
        other->array->storage == value->array->storage ? "shared memory" : "separate memory";
  } else {
    result.result = element_or_whole(*value, fact.details);
  }
  return result;
}

void give_verdict(StageResult& result, const Judgement& judgement, const Divergence& fact) {
  result.verdict = judgement.divergence     ? Verdict::kDiverge
                   : judgement.refused_call ? Verdict::kUnsupported
                                            : Verdict::kAgree;
  if (!judgement.divergence) return;
  const Divergence& seen = *judgement.divergence;
  if (seen.is_crash_or_hang() ||
      (seen.kind == fact.kind && seen.call == fact.call && seen.details == fact.details))
    return;
  result.note =
      absl::StrFormat("Wrong in another way (%s, call %d): expected %s, got %s.",
                      name_of(seen.kind), seen.call + 1, brief(seen.expected), brief(seen.actual));
}

class StageRunner {
 public:
  StageRunner(Target& target, const Reduced& reduced)
      : target_(target), reduced_(reduced), fact_(reduced.failure.divergence) {
    if (reduced.is_modelled()) expected_ = evaluate(*reduced.test_case, target.dialect());
  }

  StageResult result_of(const Stage& stage) {
    const auto skipped = [&stage](std::string why) {
      return StageResult{.stage = stage.name, .verdict = Verdict::kSkipped, .note = std::move(why)};
    };
    if (std::ranges::count(target_.stages(), stage.name, &Stage::name) == 0)
      return skipped("Outside the campaign's target.");
    if (expected_ && !stage.parent.empty() && !rules_of(stage).features.covers(expected_->used))
      return skipped("This stage does not promise all that the case uses.");
    if (!expected_ && reduced_.test_case && stage.parent.empty() && !is_blamed(stage))
      return {.stage = stage.name,
              .result = brief(fact_.expected),
              .note = reduced_.test_case->is_python() ? "CPython runs it." : "It is the baseline."};
    const bool suits_any = reduced_.test_case && reduced_.test_case->is_catalogued;
    if (!expected_ && !suits_any && !is_blamed(stage))
      return skipped("The snippet is written for one stage.");
    if (has_hung_ && is_blamed(target_.eager())) return skipped("Eager hangs already.");
    if (Clock::now() > deadline_ && !is_blamed(stage))
      return skipped("The stages before it took too long.");
    try {
      StageResult result = expected_ ? judge_by_reference(stage) : compare(stage);
      if (is_blamed(stage) && result.verdict != Verdict::kDiverge)
        result.note = "It diverged in triage, but not on this run.";
      return result;
    } catch (const std::runtime_error& error) {
      return {.stage = stage.name, .verdict = Verdict::kError, .note = brief(error.what())};
    }
  }

 private:
  bool is_blamed(const Stage& stage) const { return stage.name == reduced_.failure.stage; }
  JudgeRules rules_of(const Stage& stage) const {
    return {target_.dialect(), target_.dialect().features_of(stage.name), &stage.terms};
  }

  Run run_on(const Stage& stage) {
    // Triage has just seen this, and each loss costs a worker.
    if (is_blamed(stage) && fact_.is_crash_or_hang()) return {.lost = fact_};
    const Target::ScopedTimeout timeout(
        target_, has_hung_ ? std::min(1.0, kSecondsAfterAHang / stage.timeout_seconds) : 1);
    return target_.run(stage, reduced_.source);
  }

  StageResult judge_by_reference(const Stage& stage) {
    const Run run = run_on(stage);
    has_hung_ |= run.lost && run.lost->kind == DivergenceKind::kHang;
    // An eager stage that wrongly raises, or dies, cannot say what later stages must refuse.
    const bool eager_raises_wrongly =
        is_blamed(target_.eager()) && fact_.kind == DivergenceKind::kRaises;
    if (stage.name == target_.eager().name && !eager_raises_wrongly) eager_ = run.calls;
    Judgement judgement = run.lost ? Judgement{.divergence = run.lost}
                                   : judge(*expected_, eager_.empty() ? run.calls : eager_,
                                           run.calls, rules_of(stage));
    if (eager_raises_wrongly && judgement.refused_call == fact_.call) judgement.divergence = fact_;
    StageResult result = observe(stage.name, run, fact_);
    give_verdict(result, judgement, fact_);
    if (result.verdict != Verdict::kAgree) return result;
    if (run.calls.at(fact_.call).error.is_documented) {
      result.verdict = Verdict::kUnsupported;
    } else if (stage.compiles && run.compiled == 0) {
      result.note = "No compiled graph ran.";
    }
    return result;
  }

  StageResult compare(const Stage& stage) {
    const FileJudgement judged = judge_snippet(target_, stage, reduced_.source);
    return {.stage = stage.name,
            .verdict = judged.verdict,
            .result = judged.failure ? brief(judged.failure->divergence.actual) : "",
            .note = brief(judged.why)};
  }

  Target& target_;
  const Reduced& reduced_;
  const Divergence& fact_;
  std::optional<Evaluation> expected_;
  std::vector<CallRecord> eager_;
  Deadline deadline_ = after_seconds(kSecondsForAllStages);
  bool has_hung_ = false;
};

// Nothing if the case has no narrower float. Every such value is exact in float64.
std::optional<Case> in_float64(Case test_case) {
  bool changed = false;
  const auto widen = [&changed](DType& dtype) {
    if (is_integral(dtype) || component_of(dtype) == DType::kFloat64) return;
    dtype = is_complex(dtype) ? DType::kComplex128 : DType::kFloat64;
    changed = true;
  };
  const auto widen_literal = [&widen](Node& node) {
    if (node.value.kind == Value::Kind::kDType) widen(node.value.dtype);
    node.value = node.value.deep_copy();
    for_each_array(node.value, [&widen](Array& array) { widen(array.dtype); });
  };
  walk_all(test_case, widen_literal);
  return changed ? std::optional(std::move(test_case)) : std::nullopt;
}

// Nothing judges it, as eager is the only oracle of such a program.
std::optional<StageResult> measured_baseline(Target& target, const Reduced& reduced) try {
  const Divergence& fact = reduced.failure.divergence;
  Measurement measurement(target, reduced.source);
  if (fact.call >= measurement.eager().calls.size()) return std::nullopt;
  const Json& path = fact.details.at("path");
  const Value* own = value_at(measurement.eager().calls[fact.call], path);
  if (own == nullptr || !own->array || is_integral(own->array->dtype)) return std::nullopt;
  const Array* wide = measurement.wide_at(fact.call, path, *own->array);
  if (wide == nullptr) return std::nullopt;
  int64_t number = ravel(fact.details["index"], wide->shape);
  if (is_complex(wide->dtype)) number = 2 * number + (fact.details.value("part", Json()) == "imag");
  return StageResult{.stage = target.eager().name + " in float64",
                     .verdict = Verdict::kAgree,
                     .result = number_text(number_at(*wide, number), wide->dtype)};
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace

std::vector<StageResult> stage_results(Target& target, const Reduced& reduced) {
  StageRunner runner(target, reduced);
  std::vector<StageResult> results;
  for (const Stage& stage : target.all_stages()) {
    const bool is_asked_for = std::ranges::count(target.stages(), stage.name, &Stage::name) > 0;
    if (stage.usable && (is_asked_for || !stage.is_optional))
      results.push_back(runner.result_of(stage));
  }
  return results;
}

std::optional<StageResult> float64_baseline(Target& target, const Reduced& reduced) {
  const Divergence& fact = reduced.failure.divergence;
  if (!fact.details.contains("index")) return std::nullopt;
  if (!reduced.is_modelled()) return measured_baseline(target, reduced);
  const Stage& eager = target.eager();
  const Dialect& dialect = target.dialect();
  StageResult result{.stage = eager.name + " in float64", .verdict = Verdict::kSkipped};
  const std::optional<Case> wide = in_float64(*reduced.test_case);
  const std::optional<Evaluation> expected = wide ? try_evaluate(*wide, dialect) : std::nullopt;
  if (!expected) {
    result.note = wide ? "The framework does not promise this case in float64."
                       : "The case names no narrower float type, so there is nothing to widen.";
    return result;
  }
  try {
    const Run run = target.run(eager, source_of(*wide, dialect));
    result = observe(result.stage, run, fact);
    const Judgement judgement = run.lost ? Judgement{.divergence = run.lost}
                                         : judge(*expected, run.calls, run.calls,
                                                 {dialect, dialect.features_of(eager.name)});
    give_verdict(result, judgement, fact);
    if (judgement.divergence && !run.lost) {
      result.note = "Wrong in float64 too: expected " + brief(judgement.divergence->expected) +
                    ", got " + brief(judgement.divergence->actual) + ".";
    }
  } catch (const std::runtime_error& error) {
    result.verdict = Verdict::kError;
    result.note = brief(error.what());
  }
  return result;
}

}  // namespace tensorsift
