#include "fuzz/generate/catalogue_programs.h"

#include <absl/strings/str_cat.h>
#include <re2/re2.h>

#include <algorithm>

#include "catalogue/code.h"
#include "reference/language/element_bytes.h"
#include "triage/identity/calls.h"

namespace tensorsift {
namespace {

// The first are chained to the program and bold, and the last neither.
constexpr int kChainedAttempts = 6;
constexpr int kBoldAttempts = 13;
constexpr int kAttemptsPerTurn = 17;
constexpr int kFillsPerAttempt = 3;
// Beside the shares of names that are drawn by weight. A round has each name once.
constexpr int kShareOfRounds = 20;
constexpr int kShareOfFirstRound = 50;
constexpr int kFavouredPercent = 40;  // Of the first rows in a pack with such an option.
constexpr int kRepeatPercent = 7;
constexpr int kTwinPercent = 12;
// A backend's own code is mostly for the everyday operators.
constexpr int kCommonShareIfEveryday = 140;
constexpr int kKnownCallsPercent = 8;
constexpr size_t kLongestProgram = 9;
// Beyond it a number is no ordinary one.
constexpr Wide kLargestOrdinary = 1e9;

bool is_ordinary(const Value& value) {
  if (value.kind == Value::Kind::kOther) return false;
  if (value.collection) return std::ranges::all_of(value.items(), is_ordinary);
  if (value.array && value.array->rank() > kMaxRank) return false;
  if (!value.array || is_integral(value.array->dtype)) return true;
  for (int64_t i = 0, count = number_count(*value.array); i < count; ++i) {
    if (!(std::abs(number_at(*value.array, i)) < kLargestOrdinary)) return false;
  }
  return true;
}

// It would hide whatever went wrong before it.
bool is_constant(const Value& value) {
  bool is_all_same = true;
  bool has_several = false;
  for_each_array(value, [&](const Array& array) {
    const std::string_view bytes = *array.bytes;
    const size_t width = info(array.dtype).bytes;
    has_several |= array.size() != 1;
    is_all_same &= bytes.empty() || bytes.substr(width) == bytes.substr(0, bytes.size() - width);
  });
  return has_several && is_all_same;
}

// Empty if eager's results can show a wrong one.
std::string flaw_of(const Proposal& proposal, bool may_be_constant) {
  if (proposal.outcome != Proposal::Outcome::kRan) return proposal.why;
  for (const CallRecord& call : proposal.calls) {
    if (!is_ordinary(call.result) || !std::ranges::all_of(call.gradients, is_ordinary))
      return "a result or a gradient is not finite, is huge, or is of an unknown type";
    if (!may_be_constant && is_constant(call.result)) return "its result is constant";
  }
  return "";
}

void add_operands(const std::string& code, const Value& value, std::vector<Operand>& operands) {
  if (value.is_tensor() && value.array->size() > 0)
    operands.push_back({code, value.array->dtype, value.array->shape});
  for (size_t i = 0; value.is_sequence() && i < value.items().size(); ++i) {
    if (value.items()[i].is_tensor())
      add_operands(absl::StrCat(code, "[", i, "]"), value.items()[i], operands);
  }
}

}  // namespace

struct CatalogueGenerator::Draft {
  Case program;
  RowStyle style;
  std::vector<Operand> operands;
  std::vector<Operand> latest;  // The results of the last row.
};

CatalogueGenerator::CatalogueGenerator(RowFiller filler, std::vector<size_t> wanted,
                                       TryOnEager try_on_eager)
    : filler_(filler), choices_(filler.choices), try_on_eager_(std::move(try_on_eager)) {
  round_ = std::move(wanted);
  for (const size_t position : round_) {
    const std::string& name = filler_.catalogue.entries()[position].name;
    (name.starts_with(Catalogue::kMotif)    ? motifs_
     : name.starts_with(Catalogue::kCommon) ? common_
                                            : operators_)
        .push_back(position);
  }
}

void CatalogueGenerator::set_known(const std::set<Pattern>& patterns) {
  known_.assign(patterns.begin(), patterns.end());
}

bool CatalogueGenerator::is_known(const Case& program) const {
  const Pattern own = call_pattern(program);
  return std::ranges::any_of(
      known_, [&own](const Pattern& known) { return std::ranges::includes(own, known); });
}

std::optional<size_t> CatalogueGenerator::favoured_entry(const std::string& pattern) {
  const RE2 favours(pattern);
  std::vector<size_t> pool = round_;
  std::erase_if(pool, [&](size_t position) {
    return !RE2::PartialMatch(filler_.catalogue.entries()[position].name, favours);
  });
  return pool.empty() ? std::nullopt : std::optional(choices_.pick(pool));
}

size_t CatalogueGenerator::next_entry(bool is_first, const PackStyle& pack) {
  if (is_first && !pack.favoured.empty() && choices_.percent(kFavouredPercent)) {
    if (const std::optional<size_t> position = favoured_entry(choices_.pick(pack.favoured)))
      return *position;
  }
  const bool takes_a_shortcut = !pack.shortcuts.empty();
  // A shortcut leaves out the fusion for which the everyday operators are there.
  const std::array shares = {operators_.empty() ? 0
                             : takes_a_shortcut ? 100
                                                : 30,
                             motifs_.empty() ? 0 : (is_first ? 18 : 7) * (takes_a_shortcut ? 3 : 1),
                             common_.empty()                ? 0
                             : pack.is_everyday             ? kCommonShareIfEveryday
                             : is_first || takes_a_shortcut ? 25
                                                            : 50};
  const int source = choices_.weighted(
      {shares[0], shares[1], shares[2],
       has_had_a_round_ || pack.is_everyday ? kShareOfRounds : kShareOfFirstRound});
  if (source < 3) {
    const std::vector<size_t>& pool = *std::array{&operators_, &motifs_, &common_}[source];
    std::vector<int> totals;
    totals.reserve(pool.size());
    for (const size_t position : pool) {
      const int weight = filler_.catalogue.entries()[position].weights[takes_a_shortcut];
      totals.push_back((totals.empty() ? 0 : totals.back()) + std::max(weight, 1));
    }
    return pool[std::ranges::upper_bound(totals, static_cast<int>(choices_.below(totals.back()))) -
                totals.begin()];
  }
  if (turn_ == round_.size()) {
    choices_.shuffle(round_);
    turn_ = 0;
    has_had_a_round_ = true;
  }
  return round_[turn_++];
}

bool CatalogueGenerator::is_declined(size_t position) {
  return declines != nullptr && declines->is_avoided(Declines::of_entry(position)) &&
         !choices_.percent(kDeclinedPercent);
}

RowStyle CatalogueGenerator::draw_style(const PackStyle& pack) {
  using enum DType;
  constexpr std::array kDTypes = {kFloat32, kFloat64, kBFloat16, kFloat16, kInt64,
                                  kInt32,   kInt8,    kUInt8,    kBool,    kComplex64};
  const int rare = pack.trains ? 0 : 3;
  const DType dtype =
      kDTypes[choices_.weighted({62, 7, 7, 6, 3 * rare, 2 * rare, rare, rare, rare, rare / 2})];
  return {.dtype = filler_.dialect.dtypes.contains(dtype) ? dtype : kFloat32,
          .scale = static_cast<Scale>(pack.needs_large_inputs  ? choices_.weighted({5, 25, 70})
                                      : pack.shortcuts.empty() ? choices_.weighted({30, 55, 15})
                                                               : choices_.weighted({55, 40, 5})),
          // Whole numbers tie, and at a tie a gradient may go either way.
          .has_whole_numbers = !pack.trains && choices_.percent(50),
          .trains = pack.trains};
}

// A compiler looks for pairs that undo or repeat each other.
void CatalogueGenerator::repeat_last_statement(FilledRow& filled) {
  if (filled.results.size() != 1 || statements_of(filled.program).empty()) return;
  const std::string code = statements_of(filled.program).back().name;
  const std::vector<std::string> names = variables_in(code);
  if (names.size() < 2 || names[0] != filled.results[0] || names[1][0] == 'm') return;
  filled.results = {fresh_variable(filled.program, 'v')};
  filled.temporaries.push_back(names[0]);
  add_statement(filled.program, with_variables_renamed(
                                    code, {{names[0], filled.results[0]}, {names[1], names[0]}}));
}

// It also merges calls that it takes for the same. This one differs in a keyword or an integer.
void CatalogueGenerator::add_near_twin(FilledRow& filled) {
  if (statements_of(filled.program).empty()) return;
  const std::string code = statements_of(filled.program).back().name;
  if (writes(code)) return;
  const std::vector<Keyword> keywords = keywords_in(code);
  std::vector<int64_t> integers;
  with_integers(code, [&integers](int64_t n) { return integers.emplace_back(n); });
  std::string twin;
  if (!keywords.empty() && (integers.empty() || choices_.percent(70))) {
    twin = without_keyword(code, choices_.pick(keywords).name);
  } else if (!integers.empty()) {
    const int64_t old = choices_.pick(integers);
    twin = with_integers(code, [old](int64_t n) { return n != old ? n : n > 0 ? n - 1 : 1; });
  } else {
    return;
  }
  filled.results.push_back(fresh_variable(filled.program, 'v'));
  add_statement(filled.program,
                with_variables_renamed(twin, {{name_bound_by(code), filled.results.back()}}));
}

std::optional<FilledRow> CatalogueGenerator::newest_of_some(const Draft& draft,
                                                            const Catalogue::Entry& entry,
                                                            RowStyle style, const Operand* source) {
  std::optional<FilledRow> best;
  double most = -1;
  for (int fills = 0, draws = 0; fills < kFillsPerAttempt && draws < 8 * kFillsPerAttempt;
       ++draws) {
    std::optional<FilledRow> filled = filler_.fill(entry.rows[choices_.below(entry.rows.size())],
                                                   draft.program, style, source, draft.operands);
    if (!filled || filled->results.empty()) continue;
    ++fills;
    const size_t first = statements_of(draft.program).size();
    if (const double share = novelty_.of(Novelty::pairs_of(filled->program, first)); share > most) {
      most = share;
      best = std::move(filled);
    }
  }
  return best;
}

bool CatalogueGenerator::extend(Draft& draft, const Catalogue::Entry& entry) {
  const bool chains = !draft.latest.empty() && choices_.percent(90);
  const bool may_be_known = choices_.percent(kKnownCallsPercent);
  for (int attempt = chains ? 0 : kChainedAttempts - 3; attempt < kAttemptsPerTurn; ++attempt) {
    RowStyle style = draft.style;
    style.is_bold = attempt < kBoldAttempts && !costly_.contains(entry.name);
    // Some operators take only floats, and some only integers.
    if (attempt >= kBoldAttempts - 3)
      style.dtype = attempt % 3 == 2 ? DType::kInt64 : DType::kFloat32;
    style.is_positive = attempt == kBoldAttempts - 1 || attempt >= kAttemptsPerTurn - 2;
    style.has_whole_numbers &= attempt % 2 == 0;
    // An earlier value gains a second user, which may also write to it.
    const std::vector<Operand>& sources = choices_.percent(20) ? draft.operands : draft.latest;
    const Operand* source =
        chains && attempt < kChainedAttempts ? &sources[choices_.below(sources.size())] : nullptr;
    std::optional<FilledRow> filled = newest_of_some(draft, entry, style, source);
    if (!filled) continue;
    novelty_.note(Novelty::pairs_of(filled->program, statements_of(draft.program).size()));
    if (style.is_bold && choices_.percent(kRepeatPercent)) repeat_last_statement(*filled);
    if (style.is_bold && choices_.percent(kTwinPercent)) add_near_twin(*filled);
    const Case probe = with_results(filled->program, filled->results);
    if (!may_be_known && is_known(probe) && !is_known(draft.program)) continue;
    const Proposal proposal = try_on_eager_(tidied(probe));
    if (proposal.outcome == Proposal::Outcome::kRefused) refused_ = tidied(probe);
    if (proposal.outcome == Proposal::Outcome::kCrashed) crashing_.push_back(tidied(probe));
    if (proposal.has_cost_a_worker()) return costly_.insert(entry.name), false;
    const bool is_a_constant = source == nullptr && filled->inputs.empty();
    if (!flaw_of(proposal, is_a_constant || attempt >= kBoldAttempts).empty()) {
      if (proposal.is_slow) return false;
      continue;
    }

    std::vector<std::string> results = results_of(draft.program);
    // What is returned cannot be fused away, and a second user stops many a rewrite.
    if (source != nullptr && choices_.percent(75)) std::erase(results, source->code);
    std::ranges::copy_if(filled->temporaries, std::back_inserter(results),
                         [this](const std::string&) { return choices_.percent(8); });
    std::ranges::copy(filled->results, std::back_inserter(results));
    draft.latest.clear();
    const std::vector<std::string> names = results_of(probe);
    for (size_t i = 0; i < names.size(); ++i)
      add_operands(names[i], proposal.calls[0].result.items().at(i), draft.latest);
    for (const auto& more : {filled->inputs, draft.latest})
      std::ranges::copy(more, std::back_inserter(draft.operands));
    draft.program = with_results(std::move(filled->program), results);
    return true;
  }
  return false;
}

// Code that is compiled for any size shows a size that was baked in only when it gets another.
Case CatalogueGenerator::with_second_call(const Case& program) {
  std::vector<int64_t> extents;
  for (const Input& input : inputs_of(program))
    std::ranges::copy_if(input.shape, std::back_inserter(extents), [](int64_t n) { return n > 1; });
  Case both = program;
  both.calls.push_back(program.calls[0]);
  for (int attempt = 0; attempt < 3 && !extents.empty(); ++attempt) {
    const int64_t old = choices_.pick(extents);
    const int64_t other = old + choices_.pick({1, 2, 7, 16});
    if (other > 2 * old && std::ranges::count(extents, old) > 2) continue;
    Case resized = with_sizes_changed(
        program, filler_.dialect, [=](int64_t n) { return n == old ? other : n; }, false);
    resized.calls.insert(resized.calls.begin(), program.calls[0]);
    if (flaw_of(try_on_eager_(resized), true).empty()) return resized;
  }
  return both;
}

// The same for a Python number, which becomes an argument.
Case CatalogueGenerator::with_a_number_varied(const Case& program) {
  static const RE2 fraction(R"((.*[ (=])(\d+\.\d+)((?:[ ,)].*)?))");
  std::vector<size_t> positions;
  for (size_t i = 0; i < statements_of(program).size(); ++i) {
    if (RE2::FullMatch(program.body[i].name, fraction)) positions.push_back(i);
  }
  if (positions.empty()) return program;
  Case varied = program;
  const size_t position = choices_.pick(positions);
  std::string before;
  std::string number;
  std::string after;
  RE2::FullMatch(program.body[position].name, fraction, &before, &number, &after);
  const std::array<Node, 2> numbers = {
      {{Node::Kind::kOpaque, number}, {Node::Kind::kOpaque, number + " * 0.75"}}};
  const std::string parameter = add_argument(varied, numbers);
  varied.body[position].name = before + parameter + after;
  return flaw_of(try_on_eager_(varied), true).empty() ? varied : program;
}

std::optional<CatalogueProgram> CatalogueGenerator::next(const PackStyle& pack) {
  Draft draft{empty_program(), draw_style(pack)};
  draft.program.options = pack.options;
  std::vector<size_t> entries;
  for (int rows = 1 + choices_.weighted({15, 30, 30, 25});
       rows > 0 && draft.program.body.size() <= kLongestProgram; --rows) {
    size_t position = next_entry(entries.empty(), pack);
    while (is_declined(position)) position = next_entry(entries.empty(), pack);
    if (extend(draft, filler_.catalogue.entries()[position])) entries.push_back(position);
  }
  if (entries.empty()) return std::nullopt;
  Case program = tidied(std::move(draft.program));
  // A later row may have overwritten what the backward pass of an earlier one needs.
  if (pack.trains && !flaw_of(try_on_eager_(program), true).empty()) return std::nullopt;
  if (pack.dynamic) program = with_second_call(program);
  if (pack.dynamic && choices_.percent(40)) program = with_a_number_varied(program);
  program.dynamic = pack.dynamic;
  return CatalogueProgram{std::move(program), std::move(entries)};
}

std::string CatalogueGenerator::flaw_in(const Catalogue::Row& row) {
  std::string flaw = "it gives no result";
  for (int attempt = 0; attempt < kAttemptsPerTurn; ++attempt) {
    const RowStyle style{.dtype = attempt % 3 == 1 ? DType::kInt64 : DType::kFloat32,
                         .is_positive = attempt % 2 == 1,
                         .is_bold = false};
    const std::optional<FilledRow> filled = filler_.fill(row, empty_program(), style, nullptr, {});
    if (!filled || filled->results.empty()) continue;
    const Case program = tidied(with_results(filled->program, filled->results));
    const std::string own = flaw_of(try_on_eager_(program), true);
    if (own.empty()) return "";
    if (style.dtype == DType::kFloat32) flaw = own;
  }
  return flaw;
}

}  // namespace tensorsift
