#include "properties/law.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "base/user_error.h"
#include "properties/case_gen.h"
#include "triage/identity/signature.h"
#include "triage/minimize/minimizer.h"

namespace tensorsift {
namespace {

// A sample, and a target on which each case costs a compilation, get this share of the runs.
constexpr int kFewerRuns = 10;
constexpr size_t kMostViolations = 12;
// Triage minimizes the rest of the way, and all of it where each step would cost a new worker.
constexpr int kShrinkSteps = 150;
constexpr int kSlowShrinkSteps = 6;

bool is_within(Reach reach, const Stage& stage, const Target& target) {
  const bool takes_python = target.dialect().features_of(stage.cpu_name()).has(Feature::kPython);
  const bool compiles = target.stage(stage.cpu_name()).compiles;
  switch (reach) {
    case Reach::kEveryStage:
      return true;
    case Reach::kCompilers:
      return compiles;
    case Reach::kTracers:
      return compiles && takes_python;
    case Reach::kExecutors:
      return compiles && !takes_python;
    case Reach::kTranslators:
      return target.stage(stage.cpu_name()).parent == "legacy";
  }
  return false;
}

std::set<std::string> operators_in(const Case& test_case) {
  std::set<std::string> names;
  walk_code(test_case, [&names](const Node& node) {
    if (node.kind == Node::Kind::kApply) names.insert(node.name);
  });
  return names;
}

class LawCheck {
 public:
  LawCheck(const Law& law, const CheckContext& context)
      : law_(law), context_(context), target_(context.target), profile_(context.profile) {
    profile_.features = {};
    for (const Stage& stage : target_.stages()) {
      const Features promised = target_.dialect().features_of(stage.cpu_name());
      if (!is_within(law.reach, stage, target_) ||
          !std::ranges::all_of(law.needs, [&](Feature need) { return promised.has(need); }))
        continue;
      reached_.insert(stage.name);
      profile_.features.add(promised);
      for (std::string name = stage.name; !name.empty(); name = target_.stage(name).parent)
        is_slow_ |= to_run_.insert(name).second && target_.stage(name).packs;
    }
    if (!profile_.features.has(Feature::kPython)) profile_.kind = CaseKind::kPrograms;
  }

  Outcome run() && {
    if (reached_.empty()) return {.note = "no stage of this target has what it speaks of"};
    const int usual = law_.runs / (context_.is_short || is_slow_ ? kFewerRuns : 1);
    const int64_t runs = context_.runs.value_or(usual);
    // RapidCheck stops at a counterexample, but the turns after it may show other causes.
    while (turns_ < runs && violation_count() < kMostViolations) search(runs - turns_);
    if (turns_ < runs) {
      outcome_.note = absl::StrCat("stopped at ", kMostViolations, " violations, after ", turns_,
                                   " of ", runs, " cases");
    } else if (skipped_ > 0) {
      outcome_.note = absl::StrCat(skipped_, " left out, as their operators had crashed or hung");
    } else if (outcome_.cases == 0) {
      outcome_.note = "none of its cases could be drawn and run here";
    }
    return std::move(outcome_);
  }

 private:
  struct Examination {
    bool applies = false;
    std::optional<Violation> violation;
    bool is_inconclusive = false;
    bool must_raise = false;
  };

  void search(int64_t count) {
    const auto cases = case_gen(
        profile_, [this](const Drawing& drawing) { return draw(drawing); },
        static_cast<uint32_t>(context_.seed) + turns_);
    const auto message = first_counterexample(
        [&] {
          const std::optional<Case> drawn = *cases;
          if (fatal_) return;
          try {
            if (!(smallest_ ? is_smaller_violation(*drawn) : is_new_violation(drawn))) return;
          } catch (...) {
            fatal_ = std::current_exception();  // RapidCheck would take it for a counterexample.
            return;
          }
          RC_FAIL(law_.name);
        },
        context_.seed + turns_, static_cast<int>(std::min<int64_t>(count, INT32_MAX)));
    if (fatal_) std::rethrow_exception(fatal_);
    if (message && !smallest_) throw std::logic_error(law_.name + ": " + *message);
    if (smallest_) keep(*std::exchange(smallest_, std::nullopt));
  }

  std::optional<Case> draw(const Drawing& drawing) const try {
    std::optional<Case> drawn = law_.draw(drawing);
    return drawn && try_evaluate(*drawn, profile_.dialect) ? drawn : std::nullopt;
  } catch (const UserError&) {
    return std::nullopt;  // The filter leaves the generator nothing to write.
  }

  bool is_new_violation(const std::optional<Case>& drawn) {
    ++turns_;
    const bool is_skipped = drawn && would_lose_the_worker(*drawn);
    skipped_ += is_skipped;
    Examination result = drawn && !is_skipped ? examine(*drawn) : Examination{};
    ++(result.applies ? outcome_.cases : outcome_.inapplicable);
    outcome_.inconclusive += result.is_inconclusive;
    if (!result.violation || is_repeat(*result.violation)) return false;
    if (result.violation->is_incidental) {
      if (outcome_.violations.size() - violation_count() < kMostViolations)
        keep(*std::move(result.violation));
      return false;
    }
    steps_left_ = result.violation->failure.divergence.is_crash_or_hang() ? 0
                  : is_slow_                                              ? kSlowShrinkSteps
                                                                          : kShrinkSteps;
    smallest_ = std::move(result.violation);
    return true;
  }

  bool is_smaller_violation(const Case& candidate) {
    if (steps_left_-- <= 0) return false;
    std::optional<Violation> violation = examine(candidate).violation;
    if (!violation || violation->is_incidental ||
        violation->failure.stage != smallest_->failure.stage ||
        !is_same_failure(violation->failure.divergence, smallest_->failure.divergence))
      return false;
    smallest_ = std::move(violation);
    return true;
  }

  // A new worker takes seconds, so operators that have ended one are left alone.
  bool would_lose_the_worker(const Case& test_case) const {
    return std::ranges::any_of(outcome_.violations, [&](const Violation& earlier) {
      if (!earlier.failure.divergence.is_crash_or_hang()) return false;
      const std::set<std::string> culprits = operators_in(earlier.test_case);
      return !culprits.empty() && std::ranges::includes(operators_in(test_case), culprits);
    });
  }

  // Whether one that was kept fails in the same way, with the same error or within this case.
  bool is_repeat(const Violation& violation) const {
    const Divergence& divergence = violation.failure.divergence;
    const Pattern present = pattern_of(evaluate(violation.test_case, profile_.dialect));
    const std::string error = normalized_error(divergence);
    for (size_t i = 0; i < patterns_.size(); ++i) {
      const Violation& earlier = outcome_.violations[i];
      if (earlier.is_incidental > violation.is_incidental ||
          earlier.failure.stage != violation.failure.stage ||
          !is_same_failure(earlier.failure.divergence, divergence))
        continue;
      if (error.empty() ? std::ranges::includes(present, patterns_[i])
                        : error == normalized_error(earlier.failure.divergence))
        return true;
    }
    return false;
  }

  void keep(Violation violation) {
    patterns_.push_back(pattern_of(evaluate(violation.test_case, profile_.dialect)));
    outcome_.violations.push_back(std::move(violation));
  }

  size_t violation_count() const {
    return std::ranges::count(outcome_.violations, false, &Violation::is_incidental);
  }

  Examination examine(const Case& test_case) {
    std::vector<Case> family = {test_case};
    if (law_.twins) {
      std::ranges::move(law_.twins(test_case, profile_.dialect), std::back_inserter(family));
      if (family.size() == 1) return {};
    }
    Examination whole;
    int right = 0;
    int wrong = 0;
    for (const Case& member : family) {
      Examination alone = examine_alone(member);
      whole.is_inconclusive |= alone.is_inconclusive;
      // A twin that must raise computes nothing, and so vouches for nothing.
      right += alone.applies && !alone.violation && (!law_.twins || !alone.must_raise);
      wrong += alone.violation && &member != family.data();
      if (alone.violation && (!whole.violation || whole.violation->is_incidental))
        whole.violation = std::move(alone.violation);
    }
    if (whole.violation && law_.twins && law_.blame != Blame::kAlways) {
      whole.violation->is_incidental |=
          right == 0 || (law_.blame == Blame::kIfTwinsAreRight && wrong > 0);
    }
    whole.applies =
        (whole.violation && !whole.violation->is_incidental) || right > (law_.twins ? 1 : 0);
    return whole;
  }

  Examination examine_alone(const Case& test_case) {
    std::optional<Evaluation> expected = try_evaluate(test_case, profile_.dialect);
    if (!expected || !profile_.features.covers(expected->used)) return {};
    const bool is_decided = expected->calls[0].status != CallRecord::Status::kUndecided;
    Trial trial(target_, test_case, *std::move(expected));
    if (!smallest_) count_operators(trial, outcome_.operators);
    bool is_reached = false;
    for (const Stage& stage : target_.stages()) {
      if (!to_run_.contains(stage.name)) continue;
      trial.run(stage);
      is_reached |= reached_.contains(stage.name) && trial.suits(stage);
    }
    if (const std::optional<Failure>& failure = trial.failure()) {
      const bool breaks_it =
          reached_.contains(failure->stage) &&
          (law_.kinds.empty() || std::ranges::count(law_.kinds, failure->divergence.kind) > 0);
      return {breaks_it, Violation{test_case, *failure, !breaks_it}};
    }
    // A compiler that fell back to eager has shown nothing.
    const bool was_compiled = law_.reach == Reach::kEveryStage || trial.ran_compiled();
    return {is_reached && is_decided && was_compiled && trial.refused_call() != 0, std::nullopt,
            trial.expected().is_inconclusive(), trial.expected().used.has(Feature::kErrors)};
  }

  const Law& law_;
  const CheckContext& context_;
  Target& target_;
  Profile profile_;
  std::set<std::string> reached_;
  std::set<std::string> to_run_;  // Those, and their ancestors.
  bool is_slow_ = false;

  Outcome outcome_;
  std::vector<Pattern> patterns_;  // Of each of its violations.
  int64_t turns_ = 0;
  int64_t skipped_ = 0;
  std::optional<Violation> smallest_;  // Set while RapidCheck shrinks.
  int steps_left_ = 0;
  std::exception_ptr fatal_;
};

}  // namespace

Outcome check_law(const Law& law, const CheckContext& context) {
  return LawCheck(law, context).run();
}

}  // namespace tensorsift
