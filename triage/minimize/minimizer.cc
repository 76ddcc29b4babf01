#include "triage/minimize/minimizer.h"

#include <algorithm>

#include "grammar/grammar.h"
#include "reference/language/case_json.h"
#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

// Each attempt may cost a compilation, so the passes that remove most come first.
constexpr std::array kCodePasses = {drop_calls,      drop_results,        isolate_statement,
                                    drop_statements, replace_expressions, plain_arguments};
constexpr std::array kAllPasses = {drop_calls,          drop_results,      drop_statements,
                                   replace_expressions, plain_arguments,   repeated_code_to_calls,
                                   drop_collections,    shrink_shapes,     inline_constants,
                                   plain_repeats,       plain_operators,   plain_scalars,
                                   plain_dtypes,        plain_constants,   plain_values,
                                   ordinary_values,     inline_temporaries};

// For the measured oracle, which knows nothing of operators.
constexpr std::array kOpaquePasses = {
    drop_calls,        drop_preamble,   cut_statements,      drop_results,
    shrink_sizes,      drop_statements, replace_expressions, drop_operands,
    literal_arguments, plain_arguments, shrink_shapes,       plain_floats,
    plain_values,      ordinary_values, round_values,        inline_temporaries};

constexpr std::array kConstructPasses = {drop_observations, drop_calls,          isolate_construct,
                                         observe_operands,  inline_observations, plain_operands};

// Each runs once, as another round would cost as much and seldom gain.
constexpr std::array kRowCodePasses = {keep_wrong_result, drop_settings, isolate_row_statement};
constexpr std::array kRowPasses = {cut_row_statements, drop_row_layers, drop_row_traits,
                                   plain_row_statements, shrink_inputs};

// Most of what these propose is turned down.
constexpr std::array kSwappingPasses = {plain_repeats, plain_operators, plain_scalars, plain_dtypes,
                                        plain_constants};
constexpr size_t kSmallestPack = 4;
constexpr size_t kLargestPack = 24;
constexpr int kShortCase = 4;

// Of all that a compiler sees, which leaves out the elements of tensors.
size_t program_of(Case test_case) {
  edit_arguments(test_case, [](const Value& value) {
    return value.is_scalar() ? value : Value::of(filled(*value.array, {}));
  });
  return std::hash<std::string>{}(serialize(test_case));
}

std::vector<Case> proposals_of(void (*pass)(Minimizer&), const Case& test_case,
                               const Dialect& dialect) {
  std::vector<Case> proposed;
  const auto decline = [&proposed](const Case& candidate, const Evaluation&) {
    proposed.push_back(candidate);
    return CheckResult::unknown("it is only proposed");
  };
  // Any case may crash, so none is passed over for what it returns.
  Minimizer minimizer(test_case, {.kind = DivergenceKind::kCrash}, dialect, decline,
                      Deadline::max());
  pass(minimizer);
  return proposed;
}

// Where every call raises, only a missing error or a crash can be seen.
bool could_show(const Divergence& divergence, const Evaluation& evaluation, bool is_catalogued) {
  if (is_catalogued && divergence.is_crash_or_hang()) return true;
  // An edit of its text may well make it invalid in a way of its own.
  if (is_catalogued && !evaluation.calls.empty()) {
    const CallRecord& call = evaluation.calls.back();
    return call.status == CallRecord::Status::kRaised
               ? call.error.type == divergence.error.type &&
                     call.error.where == divergence.error.where
               : divergence.kind != DivergenceKind::kMissingError;
  }
  return divergence.kind == DivergenceKind::kMissingError ||
         divergence.kind == DivergenceKind::kCrash || evaluation.calls.empty() ||
         std::ranges::any_of(evaluation.calls, &CallRecord::raised_in_backward) ||
         std::ranges::count(evaluation.calls, CallRecord::Status::kReturned, &CallRecord::status) >
             0;
}

// It is then the case's own error, which tells nothing of the bug.
bool escapes_its_handler(const Case& test_case, const Divergence& divergence) {
  bool has_handler = false;
  walk_code(test_case, [&](const Node& node) {
    has_handler |= node.kind == Node::Kind::kTry && node.name == divergence.error.type;
  });
  return has_handler && divergence.kind == DivergenceKind::kRaises;
}

}  // namespace

bool has_shrunk_to_rounding(const Divergence& before, const Divergence& after) {
  // A division turns the sign of a zero into that of an infinity.
  return !before.is_within_tolerance && after.is_within_tolerance &&
         !(before.is_only_in_signs && after.is_only_in_signs);
}

bool is_in_a_side_effect(const Divergence& divergence) {
  const nlohmann::json path = divergence.details.value("path", nlohmann::json::array());
  return divergence.kind == DivergenceKind::kMutation ||
         (is_structural(divergence.kind) && !path.empty() &&
          (path[0] == "arguments" || path[0] == "globals"));
}

bool is_same_failure(const Divergence& a, const Divergence& b) {
  if (a.details.contains(kWayDetail) || b.details.contains(kWayDetail)) {
    // One value in the place of another may have another type.
    const auto way = [](const Divergence& d) {
      const std::string own = d.details.value(kWayDetail, "");
      return own == "type" ? "value" : own;
    };
    return way(a) == way(b);
  }
  // A wrong value may be seen in the result or in an argument, depending on what is returned.
  const auto kind = [](const Divergence& d) {
    return is_in_a_side_effect(d) ? DivergenceKind::kValue : d.kind;
  };
  // A message may name the operator or the dtype, which reduction changes; its origin stays.
  return (a.kind == b.kind || kind(a) == kind(b)) && a.error.type == b.error.type &&
         a.error.where == b.error.where;
}

size_t pass_count() { return kAllPasses.size(); }

std::vector<Case> simpler_cases(const Case& test_case, const Dialect& dialect, size_t pass) {
  return proposals_of(kAllPasses[pass], test_case, dialect);
}

Minimizer::Minimizer(Case failing, Divergence divergence, Oracle oracle, Check check,
                     Deadline deadline, PackedCheck packed_check)
    : best_(std::move(failing)),
      divergence_(std::move(divergence)),
      oracle_(std::move(oracle)),
      check_(std::move(check)),
      deadline_(deadline),
      packed_check_(std::move(packed_check)),
      cost_(cost_of(best_, oracle_.measures() ? Evaluation{} : evaluate(best_, dialect()))) {}

bool Minimizer::is_ruled_out(const Case& candidate) const {
  return !ruled_out_.empty() && ruled_out_.contains(program_of(candidate));
}

void Minimizer::screen() {
  if (!packed_check_ || !best_.is_program() || best_.statement_count() > kShortCase ||
      Clock::now() > deadline_)
    return;
  std::vector<Case> pack = {best_};
  for (const auto pass : kSwappingPasses) {
    for (Case& proposed : proposals_of(pass, best_, dialect())) {
      if (pack.size() < kLargestPack && proposed.is_program() &&
          !evaluate(proposed, dialect()).used.has(Feature::kErrors) &&
          screened_.insert(program_of(proposed)).second)
        pack.push_back(std::move(proposed));
    }
  }
  if (pack.size() < kSmallestPack) return;
  const std::vector<CheckResult> results = packed_check_(pack);
  // The best case is the control: a bug that needs the whole graph does not show in a pack.
  if (!results[0].failed()) packed_check_ = nullptr;
  for (size_t i = 1; packed_check_ && i < pack.size(); ++i) {
    if (!results[i].failed()) ruled_out_.insert(program_of(pack[i]));
  }
}

bool Minimizer::could_fail(const Case& candidate) const {
  const std::optional<Evaluation> evaluation = oracle_.expect(candidate);
  return evaluation && could_show(divergence_, *evaluation, candidate.is_catalogued);
}

std::vector<size_t> Minimizer::promising(std::span<const Case> candidates) {
  std::vector<size_t> positions;
  std::vector<Case> pack;
  std::set<size_t> hashes = tried_;
  for (size_t i = 0; i < candidates.size() && Clock::now() < deadline_; ++i) {
    const Case& candidate = candidates[i];
    if (cost_of(candidate, {}) >= cost_ ||
        !hashes.insert(std::hash<std::string>{}(serialize(candidate))).second ||
        !could_fail(candidate))
      continue;
    positions.push_back(i);
    pack.push_back(candidate);
  }
  if (!packed_check_ || pack.size() < 2) return positions;
  const std::vector<CheckResult> results = packed_check_(pack);
  for (size_t i = pack.size(); i-- > 0;) {
    const size_t hash = std::hash<std::string>{}(serialize(pack[i]));
    if (results[i].failed() && trusts_packs_) failures_in_packs_.emplace(hash, results[i]);
    if (results[i].failed()) continue;
    tried_.insert(hash);
    positions.erase(positions.begin() + i);
  }
  return positions;
}

bool Minimizer::attempt(Case candidate) { return attempt(std::move(candidate), false); }

bool Minimizer::attempt_part(Case candidate) { return attempt(std::move(candidate), true); }

bool Minimizer::attempt(Case candidate, bool may_change_its_way) {
  if (best_.is_python()) {
    if (candidate.body.empty()) return false;
    candidate = grammar_of(dialect()).with_definitions(std::move(candidate));
  }
  if (Clock::now() > deadline_ || candidate.calls.empty()) return false;
  // Measuring takes a run, and adds nothing to the cost.
  if (oracle_.measures() && cost_of(candidate, {}) >= cost_) return false;
  std::optional<Evaluation> evaluation = oracle_.expect(candidate);
  if (!evaluation) return false;
  const Cost cost = cost_of(candidate, *evaluation);
  if (cost >= cost_ || !could_show(divergence_, *evaluation, candidate.is_catalogued)) return false;
  const size_t hash = std::hash<std::string>{}(serialize(candidate));
  if (!tried_.insert(hash).second || is_ruled_out(candidate)) return false;
  const auto packed = failures_in_packs_.find(hash);
  const CheckResult result = packed != failures_in_packs_.end()
                                 ? packed->second
                                 : check_(candidate, *std::move(evaluation));
  if (!result.failed() || has_shrunk_to_rounding(divergence_, result.divergence())) return false;
  const bool has_another_way = may_change_its_way && divergence_.details.contains(kWayDetail) &&
                               result.divergence().details.contains(kWayDetail);
  if (!has_another_way && !is_same_failure(result.divergence(), divergence_) &&
      !(escapes_its_handler(best_, divergence_) &&
        escapes_its_handler(candidate, result.divergence()) &&
        result.divergence().error.where == divergence_.error.where))
    return false;
  best_ = std::move(candidate);
  divergence_ = result.divergence();
  cost_ = cost;
  return true;
}

void Minimizer::repeat(std::span<void (*const)(Minimizer&)> passes) {
  Cost before;
  do {
    before = cost_;
    for (const auto pass : passes) {
      if (std::ranges::count(kSwappingPasses, pass) > 0) screen();
      pass(*this);
    }
  } while (cost_ < before);
}

// Only the last step is checked alone. If it needs its pack, all are taken again, each alone.
void Minimizer::run_row_passes(std::span<void (*const)(Minimizer&)> passes) {
  const auto start = std::tuple(best_, divergence_, cost_, tried_);
  for (const auto pass : passes) pass(*this);
  const bool is_checked = !failures_in_packs_.contains(std::hash<std::string>{}(serialize(best_)));
  failures_in_packs_.clear();
  if (is_checked) return;
  const CheckResult result = run_check(best_, oracle_, check_);
  if (result.failed() && is_same_failure(result.divergence(), divergence_)) return;
  std::tie(best_, divergence_, cost_, tried_) = start;
  trusts_packs_ = false;
  for (const auto pass : passes) pass(*this);
}

void Minimizer::shrink_code() {
  if (best_.is_python()) return drop_observations(*this);
  if (!best_.is_catalogued) return repeat(kCodePasses);
  run_row_passes(kRowCodePasses);
}

void Minimizer::shrink_all() {
  if (best_.is_python()) return repeat(kConstructPasses);
  if (oracle_.measures() && !best_.is_catalogued) return repeat(kOpaquePasses);
  shrink_code();
  if (!best_.is_catalogued) return repeat(kAllPasses);
  run_row_passes(kRowPasses);
}

}  // namespace tensorsift
