#include "fuzz/job/case_source.h"

#include "base/user_error.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/mutator.h"
#include "reference/language/case_json.h"
#include "triage/identity/structure.h"

namespace tensorsift {
namespace {

// Of libFuzzer's mutations, those that start afresh. Mutants share most operators with their
// parent, so with more of them rare operators are met later.
constexpr int kFreshPercent = 80;
// On the engine a mutant takes three times as long as a fresh case, as rare edges need long cases.
constexpr int kMutantPercentIfNative = 8;
// libFuzzer asks for a cross every other time. Crosses are long, and most bugs are short.
constexpr int kCrossPercent = 25;
constexpr int kSweepPercent = 40;
// Of the cases for a tracer, those from the grammar.
constexpr int kPythonPercent = 80;
// On the engine one takes as long as twenty others, and its operators come first.
constexpr int kPythonPercentIfNative = 1;
constexpr int64_t kOpeningCases = 30'000;

}  // namespace

CaseSource::CaseSource(const Profile& profile, const JobSettings& settings, bool is_native)
    : profile_(profile),
      settings_(settings),
      is_native_(is_native),
      seeds_(settings.seed + 1),
      choices_(settings.seed),
      sweep_(profile, choices_),
      python_choices_(settings.seed + 5),
      python_(profile, python_choices_) {
  if (is_native && settings.guided && !settings.is_repeatable) rare_parents_.emplace();
}

size_t CaseSource::next_input(std::string_view first, std::string_view second,
                              std::span<uint8_t> out) {
  const bool is_python = is_pythons_turn();
  latest_ = is_python ? python_case(first) : modelled_case(first, second);
  for (latest_text_ = serialize(latest_); latest_text_.size() > out.size();
       latest_text_ = serialize(latest_)) {
    latest_ = is_python ? python_.next() : generate(profile_, choices_);
  }
  return latest_text_.copy(reinterpret_cast<char*>(out.data()), out.size());
}

bool CaseSource::is_pythons_turn() {
  if (!profile_.has_tracer() || profile_.kind == CaseKind::kPython) return profile_.has_tracer();
  if (is_native_) return ++made_ > kOpeningCases && python_choices_.percent(kPythonPercentIfNative);
  return python_choices_.percent(profile_.has_full_tracer ? kPythonPercent : 100 - kPythonPercent);
}

Case CaseSource::python_case(std::string_view parent) {
  const bool is_fresh =
      !settings_.guided || settings_.is_repeatable || python_choices_.percent(kFreshPercent);
  const std::optional<Case> original = is_fresh ? std::nullopt : decode(parent);
  return original && original->is_python() ? mutate(*original, profile_, python_choices_)
                                           : python_.next();
}

Case CaseSource::modelled_case(std::string_view first, std::string_view second) {
  // Each case has a seed of its own, so that steering changes only the cases that it touches.
  choices_ = SeededChoices(seeds_.below(UINT64_MAX));
  const bool is_fresh = rare_parents_ ? !choices_.percent(kMutantPercentIfNative)
                                      : !settings_.guided || choices_.percent(kFreshPercent);
  if (is_fresh) return fresh_case();
  if (settings_.is_repeatable) {
    first = own_parent();
    second = choices_.percent(50) ? own_parent() : "";
  }
  const auto parent = parent_for(first);
  if (!parent || parent->is_python()) return fresh_case();
  const auto other =
      choices_.percent(kCrossPercent / (rare_parents_ ? 2 : 1)) ? parent_for(second) : nullptr;
  return other ? cross(*parent, *other, profile_, choices_) : mutate(*parent, profile_, choices_);
}

std::shared_ptr<const Case> CaseSource::parent_for(std::string_view proposed) {
  if (rare_parents_) return rare_parents_->pick(choices_);
  std::optional<Case> parent = decode(proposed);
  return parent ? std::make_shared<Case>(*std::move(parent)) : nullptr;
}

std::optional<Case> CaseSource::decode(std::string_view input) const try {
  if (input.empty()) return std::nullopt;
  if (made(input)) return latest_;
  Case stored = parse_corpus_case(input, profile_.dialect);
  if (stored.is_python() && !profile_.has_tracer()) return std::nullopt;
  return stored;
} catch (const UserError&) {
  return std::nullopt;
}

void CaseSource::consider(std::string_view input, const Trial& trial) {
  if (!settings_.is_repeatable || !settings_.guided) return;
  const size_t before = used_.size();
  used_.merge(pattern_of(trial.expected()));
  used_.merge(structure_of(trial.test_case(), trial.expected()));
  if (used_.size() > before) own_parents_.emplace(std::hash<std::string_view>{}(input), input);
}

void CaseSource::note_edges(const Case& test_case, std::span<const uint32_t> edges) {
  if (rare_parents_ && !test_case.is_python()) rare_parents_->note(test_case, edges);
}

// Other targets get the sweep of single operators in batches.
Case CaseSource::fresh_case() {
  const bool sweeps = is_native_ && profile_.kind != CaseKind::kSnippets && profile_.length == 0 &&
                      choices_.percent(kSweepPercent);
  return sweeps ? sweep_.next(1) : propose(profile_, choices_);
}

// By consistent hashing. A bug that costs a run one parent then changes only the mutants of that
// one, and the run still meets what it would have met without the bug.
std::string_view CaseSource::own_parent() {
  if (own_parents_.empty()) return "";
  const auto next = own_parents_.lower_bound(choices_.below(UINT64_MAX));
  return (next == own_parents_.end() ? own_parents_.begin() : next)->second;
}

}  // namespace tensorsift
