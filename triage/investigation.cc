#include "triage/investigation.h"

#include <algorithm>

#include "triage/confirm/flakiness.h"
#include "triage/identity/condition_finder.h"
#include "triage/identity/traits.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

constexpr double kSecondsForConditions = 20;
// The rest of a repeat may be a repeat with a rest of its own.
constexpr int kMostRemovals = 8;
constexpr SwapLimits kSwapsInOnePack = {.tried = 20};
constexpr SwapLimits kSwapsOneByOne = {.tried = 4, .failing = 3};
constexpr SwapLimits kSwapsThatCostWorkers = {.failing = 3};

Conditions conditions_of(Tester& tester, const Case& minimized, const Failure& failure,
                         bool is_steady, Deadline deadline) {
  const Check once = tester.check_for(failure);
  const Check check = is_steady ? once : retrying(once, deadline);
  const PackedCheck packed = is_steady && (minimized.is_program() || minimized.is_catalogued)
                                 ? tester.packed_check_for(failure)
                                 : nullptr;
  const SwapLimits limits = packed                                        ? kSwapsInOnePack
                            : !is_steady || tester.is_slow(failure.stage) ? kSwapsOneByOne
                            : failure.divergence.is_crash_or_hang()       ? kSwapsThatCostWorkers
                                                                          : SwapLimits{};
  return find_conditions(
      {minimized, failure.divergence, tester.oracle_for(minimized), check, packed}, limits,
      std::min(deadline, after_seconds(kSecondsForConditions)));
}

// Without running anything: whether it has each operator that minimizing could not replace.
bool may_repeat(const Case& minimized, const Traits& traits) {
  bool has_all = true;
  walk_code(minimized, [&](const Node& node) {
    if (node.kind != Node::Kind::kApply || std::ranges::count(kPlainOperators, node.name) > 0)
      return;
    has_all &= traits.contains(
        Condition{kOperatorProperty, {kAnyOf + find_operator(node.name)->family}}.text());
  });
  return has_all;
}

// Minimizing has always tried ones for the arguments. So where it left extreme values, and ones now
// fail too, a new bug has spread over the old.
std::optional<Hit> spread_beyond_extremes(Tester& tester, const Case& minimized,
                                          const Failure& failure) {
  if (extreme_values_of(minimized).empty()) return std::nullopt;
  Case plain = with_ones(minimized);
  std::optional<Evaluation> expected = try_evaluate(plain, tester.dialect());
  if (!expected) return std::nullopt;
  const CheckResult result = tester.check_for(failure)(plain, *std::move(expected));
  if (!result.failed() || !is_same_failure(result.divergence(), failure.divergence))
    return std::nullopt;
  return Hit{std::move(plain), Failure{failure.stage, result.divergence()}};
}

bool is_about_tracing(const std::string& condition) {
  return condition == kCallsProperty || condition == kNestedCall ||
         condition.starts_with(kGraphBreakProperty);
}

class Investigation {
 public:
  Investigation(Tester& tester, const EarlierFindings& earlier, Deadline deadline)
      : tester_(tester), dialect_(tester.dialect()), earlier_(earlier), deadline_(deadline) {}

  HitOutcome run(const Hit& hit) && {
    seconds_ = hit.seconds;
    removals_ = hit.removals;
    std::optional<Failure> failure = failure_in_some_run(tester_, hit.test_case);
    // Earlier cases may have doomed that worker. The next one is fresh.
    if (failure && failure->divergence.kind == DivergenceKind::kCrash)
      failure = failure_in_some_run(tester_, hit.test_case);
    if (!failure) return {};
    Case test_case = hit.test_case;
    failure->pass = tester_.breaking_pass(test_case, failure->stage);
    const Pattern whole = test_case.is_measured() ? pattern_of(test_case, dialect_)
                                                  : pattern_of(evaluate(test_case, dialect_));
    if (whole.size() == 1) pattern_ = whole;
    if (repeats(test_case, *failure, false)) return std::move(outcome_);

    bar_accepted(test_case, *failure, [&test_case](const std::string& text) {
      // A computed tensor may have a dtype that no argument has.
      return text.starts_with(kOperatorProperty) ||
             (text.starts_with("dtype") && test_case.statement_count() == 1);
    });
    Minimizer minimizer(test_case, failure->divergence, tester_.oracle_for(test_case),
                        short_of_accepted(*failure), deadline_, tester_.packed_check_for(*failure));
    minimizer.shrink_code();
    pattern_ = pattern_of(minimizer.best(), dialect_);
    // A value that the bug needs may have been computed, and is only now an argument.
    Case core = minimizer.best();
    Failure of_core{failure->stage, minimizer.divergence(), failure->pass};
    if (core.statement_count() < test_case.statement_count() && repeats(core, of_core, false))
      return std::move(outcome_);

    bar_accepted(core, of_core, is_about_tracing);
    Reduced reduced = reduce_case(tester_, failure->stage, minimizer);
    const bool is_minimized = Clock::now() <= deadline_;
    if (is_minimized && repeats(*reduced.test_case, reduced.failure, true))
      return std::move(outcome_);
    conclude(std::move(reduced), is_minimized);
    return std::move(outcome_);
  }

 private:
  // With conditions that were derived a moment ago.
  Finding up_to_date(const Finding& finding, const Traits& traits_of_hit) {
    if (finding.conditions) return finding;
    const auto [entry, is_new] = derived_.try_emplace(finding.id, finding);
    if (!is_new) return entry->second;
    const Case stored = earlier_.case_of(finding);
    if (may_repeat(stored, traits_of_hit))
      entry->second.conditions = derive_conditions(tester_, finding, stored);
    if (entry->second.conditions)
      outcome_.derived_conditions[finding.id] = *entry->second.conditions;
    return entry->second;
  }

  // Its traits stand in for its conditions.
  Finding unexplored(const Case& test_case, const Failure& failure) {
    Finding hit = describe(tester_, test_case, failure);
    hit.conditions = traits_of(test_case, failure.divergence, dialect_);
    return hit;
  }

  void count_as(Finding finding) {
    outcome_.kind = HitOutcome::Kind::kRepeat;
    outcome_.finding = std::move(finding);
    outcome_.finding.patterns = {pattern_};
  }

  // Whether an earlier finding explains all of the failure. Else, unless it `is_minimized`, the
  // case may lose the conditions of those that explain a part.
  bool repeats(Case& test_case, Failure& failure, bool is_minimized) {
    Finding hit = unexplored(test_case, failure);
    const Check check = tester_.check_for(failure);
    for (const Finding& stored : earlier_.findings) {
      if (!stored.still_fails() || !fails_alike(stored, hit)) continue;
      const Finding finding = up_to_date(stored, *hit.conditions);
      const Conditions needed = conditions_for(finding, hit);
      if (needed.empty() || !meets(*hit.conditions, needed)) continue;
      const Experiment failing{test_case, failure.divergence, tester_.oracle_for(test_case), check};
      Removal removal =
          has_another_construct(finding, hit) ? Removal{} : take_out(needed, failing, is_minimized);
      // Nothing else tells a new crash from an accepted one in the same case, and minimizing would
      // keep either.
      if (removal.result == Removal::Result::kUnknown && !is_minimized &&
          finding.state == FindingState::kKnown && failure.divergence.is_crash_or_hang())
        removal = take_out_any(needed, failing);
      if (removal.result == Removal::Result::kCured) {
        count_as(finding);
        if (removal.rest && (removal.rest_fails_otherwise ||
                             (!is_minimized && removal.rest->statement_count() > 1)))
          judge_rest(*std::move(removal.rest));
        return true;
      }
      if (removal.result == Removal::Result::kStillFails && !is_minimized) {
        test_case = *std::move(removal.rest);
        failure.divergence = std::move(removal.divergence);
        hit.conditions = traits_of(test_case, failure.divergence, dialect_);
      }
    }
    return false;
  }

  // The known difference has kept the later results and stages from being judged.
  void judge_rest(Case rest) {
    if (removals_ >= kMostRemovals) return;
    if (std::optional<Failure> failure = tester_.first_failure(rest))
      outcome_.rest = {std::move(rest), std::move(failure), seconds_, "", removals_ + 1};
  }

  // Minimizing puts in operators, dtypes, calls and graph breaks, and with them could put in an
  // accepted bug. Each that needs one of these which the case lacks is barred.
  void bar_accepted(const Case& test_case, const Failure& failure,
                    const std::function<bool(const std::string&)>& may_be_put_in) {
    const Finding hit = unexplored(test_case, failure);
    for (const Finding& finding : earlier_.findings) {
      if (finding.state != FindingState::kKnown || !fails_alike(finding, hit)) continue;
      const Conditions needed = conditions_for(up_to_date(finding, *hit.conditions), hit);
      const auto is_lacking = [&](const std::string& text) {
        return may_be_put_in(text) && !meets(*hit.conditions, {text});
      };
      if (std::ranges::any_of(needed, is_lacking)) barred_.push_back(needed);
    }
  }

  Check short_of_accepted(const Failure& failure) {
    return [this, check = tester_.check_for(failure)](const Case& candidate, Evaluation expected) {
      CheckResult result = check(candidate, std::move(expected));
      if (barred_.empty() || !result.failed()) return result;
      const Traits traits = traits_of(candidate, result.divergence(), dialect_);
      const bool has_slipped = std::ranges::any_of(
          barred_, [&traits](const Conditions& needed) { return meets(traits, needed); });
      return has_slipped ? CheckResult::unknown("it has an accepted bug") : result;
    };
  }

  bool fails_steadily(const Case& test_case, const Failure& failure) {
    const Check check = tester_.check_for(failure);
    // A tracer has no threads and reads no stray memory, and minimizing has run a program often.
    return keeps_giving(
        true, failure.divergence.is_crash_or_hang() || test_case.is_measured(),
        [&] { return run_check(test_case, tester_.oracle_for(test_case), check).failed(); });
  }

  void conclude(Reduced reduced, bool is_minimized) {
    const bool is_steady = fails_steadily(*reduced.test_case, reduced.failure);
    if (!is_steady) {
      // Steps were turned down for a run that passed by luck.
      Minimizer patient(*reduced.test_case, reduced.failure.divergence,
                        tester_.oracle_for(*reduced.test_case),
                        retrying(tester_.check_for(reduced.failure), deadline_), deadline_);
      reduced = reduce_case(tester_, reduced.failure.stage, patient);
    }
    Finding finding = describe(tester_, *reduced.test_case, reduced.failure);
    finding.conditions =
        conditions_of(tester_, *reduced.test_case, reduced.failure, is_steady, deadline_);
    if (!is_minimized) finding.conditions->insert(kNotMinimized);
    for (const Finding& other : earlier_.findings) {
      if (!other.still_fails() || !other.conditions) continue;
      if (is_same_finding(other, finding) || stands_for(other, finding, earlier_.run))
        return count_as(with_hit_of(other, finding, earlier_.run));
    }
    reduced.title += circumstances_of(*finding.conditions);
    finding.title = reduced.title;
    finding.first_seen_seconds = seconds_;
    finding.patterns.insert(pattern_);
    outcome_.kind = HitOutcome::Kind::kFinding;
    outcome_.finding = std::move(finding);
    outcome_.reduced = std::move(reduced);
    outcome_.is_steady = is_steady;
  }

  Tester& tester_;
  const Dialect& dialect_;
  const EarlierFindings& earlier_;
  Deadline deadline_;
  double seconds_ = 0;
  int removals_ = 0;
  Pattern pattern_;  // Of the hit, with as little code as is known to do.
  std::map<std::string, Finding> derived_;
  std::vector<Conditions> barred_;
  HitOutcome outcome_;
};

}  // namespace

HitOutcome investigate(Tester& tester, const Hit& hit, const EarlierFindings& earlier,
                       Deadline deadline) {
  return Investigation(tester, earlier, deadline).run(hit);
}

Finding describe(Tester& tester, const Case& test_case, const Failure& failure) {
  const Pattern pattern = pattern_of(test_case, tester.dialect());
  const std::string stage = tester.blamed_stage(test_case, failure.stage);
  const std::string signature = signature_of({stage, failure.divergence, failure.pass}, pattern);
  return {.id = id_of(signature),
          .signature = signature,
          .kind = failure.divergence.kind,
          .stage = stage,
          .statements = test_case.statement_count(),
          .hits = 0,
          .patterns = {pattern},
          .pass = failure.pass,
          .origin = failure.divergence.error.where};
}

std::optional<Conditions> derive_conditions(Tester& tester, const Finding& finding,
                                            const Case& stored) {
  // A case that holds Python is stored with them. One that is not must not be run for a `merge`.
  if (stored.is_measured()) return std::nullopt;
  const std::optional<Failure> failure = tester.first_failure(stored);
  if (!failure || failure->divergence.kind != finding.kind) return std::nullopt;
  Conditions conditions =
      conditions_of(tester, stored, *failure, !finding.is_intermittent(), Deadline::max());
  if (spread_beyond_extremes(tester, stored, *failure)) conditions.merge(extreme_values_of(stored));
  return conditions;
}

std::optional<Hit> look_beside(Tester& tester, const Finding& finding, const Case& test_case,
                               const Failure& failure) {
  if (!finding.conditions) return spread_beyond_extremes(tester, test_case, failure);
  Conditions symptoms = *finding.conditions;
  std::erase_if(symptoms, std::not_fn(is_about_the_failure));
  if (!meets(traits_of(test_case, failure.divergence, tester.dialect()), symptoms))
    return Hit{test_case, failure};
  Conditions values = *finding.conditions;
  std::erase_if(values, [](const std::string& text) { return !text.starts_with(kValueProperty); });
  if (values.empty() || finding.is_intermittent()) return std::nullopt;
  const Check check = tester.check_for(failure);
  const Removal removal =
      take_out(values, {test_case, failure.divergence, tester.oracle_for(test_case), check}, true);
  if (removal.result != Removal::Result::kStillFails) return std::nullopt;
  return Hit{*removal.rest, Failure{failure.stage, removal.divergence}};
}

}  // namespace tensorsift
