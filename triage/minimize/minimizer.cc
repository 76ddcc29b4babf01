#include "triage/minimize/minimizer.h"

#include <algorithm>

#include "reference/language/case_json.h"
#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

// Each attempt may cost a compilation, so the passes that remove most come first.
constexpr std::array kCodePasses = {drop_calls,      drop_results,        isolate_statement,
                                    drop_statements, replace_expressions, plain_arguments};
constexpr std::array kAllPasses = {
    drop_calls,    drop_results,     drop_statements, replace_expressions, plain_arguments,
    shrink_shapes, inline_constants, plain_repeats,   plain_operators,     plain_scalars,
    plain_dtypes,  plain_values,     ordinary_values, inline_temporaries};

// Where every call raises, only a missing error or a crash can be seen.
bool could_show(const Divergence& divergence, const Evaluation& evaluation) {
  return divergence.kind == DivergenceKind::kMissingError ||
         divergence.kind == DivergenceKind::kCrash ||
         std::ranges::count(evaluation.calls, CallRecord::Status::kReturned, &CallRecord::status) >
             0;
}

}  // namespace

bool is_same_failure(const Divergence& a, const Divergence& b) {
  // A wrong value may be seen in the result or in an argument, depending on what is returned.
  const auto kind = [](const Divergence& d) {
    return d.kind == DivergenceKind::kMutation ? DivergenceKind::kValue : d.kind;
  };
  // A message may name the operator or the dtype, which reduction changes; its origin stays.
  return kind(a) == kind(b) && a.error.type == b.error.type && a.error.where == b.error.where;
}

size_t pass_count() { return kAllPasses.size(); }

std::vector<Case> simpler_cases(const Case& test_case, const Dialect& dialect, size_t pass) {
  std::vector<Case> proposed;
  const auto decline = [&proposed](const Case& candidate, const Evaluation&) {
    proposed.push_back(candidate);
    return CheckResult::unknown("it is only proposed");
  };
  // Any case may crash, so none is passed over for what it returns.
  Minimizer minimizer(test_case, {.kind = DivergenceKind::kCrash}, dialect, decline,
                      Deadline::max());
  kAllPasses[pass](minimizer);
  return proposed;
}

Minimizer::Minimizer(Case failing, Divergence divergence, const Dialect& dialect, Check check,
                     Deadline deadline)
    : best_(std::move(failing)),
      divergence_(std::move(divergence)),
      dialect_(dialect),
      check_(std::move(check)),
      deadline_(deadline),
      cost_(cost_of(best_, evaluate(best_, dialect))) {}

bool Minimizer::attempt(Case candidate) {
  if (Clock::now() > deadline_ || candidate.calls.empty()) return false;
  std::optional<Evaluation> evaluation = try_evaluate(candidate, dialect_);
  if (!evaluation) return false;
  const Cost cost = cost_of(candidate, *evaluation);
  if (cost >= cost_ || !could_show(divergence_, *evaluation) ||
      !tried_.insert(std::hash<std::string>{}(serialize(candidate))).second)
    return false;
  const CheckResult result = check_(candidate, *std::move(evaluation));
  if (!result.failed() || !is_same_failure(result.divergence(), divergence_)) return false;
  // A gross error must not end up as one in the last digits, which may be another bug.
  if (result.divergence().is_within_tolerance && !divergence_.is_within_tolerance) return false;
  best_ = std::move(candidate);
  divergence_ = result.divergence();
  cost_ = cost;
  return true;
}

void Minimizer::repeat(std::span<void (*const)(Minimizer&)> passes) {
  Cost before;
  do {
    before = cost_;
    for (const auto pass : passes) pass(*this);
  } while (cost_ < before);
}

void Minimizer::shrink_code() { repeat(kCodePasses); }

void Minimizer::shrink_all() {
  shrink_code();
  repeat(kAllPasses);
}

}  // namespace tensorsift
