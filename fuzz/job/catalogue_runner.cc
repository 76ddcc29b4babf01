#include "fuzz/job/catalogue_runner.h"

#include <algorithm>
#include <deque>

#include "base/user_error.h"
#include "fuzz/job/job.h"
#include "targets/measured/measured_oracle.h"

namespace tensorsift {
namespace {

// A longer pack is no cheaper for each statement, and more often fails as a whole.
constexpr size_t kStatementsPerPack = 24;
constexpr int kMostProgramsPerPack = 16;
constexpr int kMostIdlePacks = 20;
constexpr int kTrainingPercent = 24;
constexpr int kDynamicPackPercent = 14;

// Each job starts with its own part of the catalogue, and its two generators at either end of that,
// so that all of it is soon reached.
std::array<std::vector<size_t>, 2> first_rounds(const JobSettings& settings, Choices& choices) {
  std::vector<size_t> round = wanted_entries(*settings.catalogue, settings.filter);
  choices.shuffle(round);
  const auto others = std::ranges::partition(
      round, [&settings](size_t position) { return position % settings.count == settings.index; });
  std::vector<size_t> backwards = round;
  std::reverse(backwards.begin(), backwards.end() - std::ssize(others));
  return {round, backwards};
}

std::vector<Stage> leaves_for(const Target& target, const PackStyle& style) {
  std::vector<Stage> leaves;
  for (const Stage& stage : target.stages()) {
    if (!target.is_leaf(stage)) continue;
    Stage& leaf = leaves.emplace_back(stage);
    if (style.shortcuts.empty()) continue;
    leaf.shortcut = style.shortcuts;
    leaf.prefers_shortcut = true;
  }
  return leaves;
}

}  // namespace

std::vector<size_t> wanted_entries(const Catalogue& catalogue, const GeneratorFilter& filter) {
  std::vector<size_t> positions;
  for (size_t i = 0; filter.allows_a_catalogue() && i < catalogue.entries().size(); ++i) {
    if (filter.operators.empty() ||
        std::ranges::count(filter.operators, catalogue.entries()[i].name))
      positions.push_back(i);
  }
  return positions;
}

PackStyle draw_pack_style(const Target& target, const Catalogue& catalogue, Choices& choices) {
  const Features features = features_of(target);
  PackStyle style{features.has(Feature::kGradients) && choices.percent(kTrainingPercent),
                  features.has(Feature::kDynamicShapes) && choices.percent(kDynamicPackPercent)};
  style.is_everyday = target.is_everyday();
  for (const Variation& variation : catalogue.variations) {
    const bool is_open = std::ranges::none_of(variation.options, [&target](const auto& option) {
      return target.settings().options.contains(option.first);
    });
    if (!choices.percent(variation.percent) || !is_open || (style.trains && !variation.trains) ||
        std::ranges::count(target.stages(), variation.stage, &Stage::name) == 0)
      continue;
    // A shortcut is slow on large inputs.
    if (variation.needs_large_inputs && !style.shortcuts.empty()) continue;
    style.needs_large_inputs |= variation.needs_large_inputs;
    if (!variation.favours.empty()) style.favoured.push_back(variation.favours);
    (variation.is_a_shortcut ? style.shortcuts : style.options)
        .insert(variation.options.begin(), variation.options.end());
  }
  for (const auto& [key, value] : style.shortcuts) style.options.erase(key);
  // Its programs then get a second call, with other sizes.
  style.dynamic |= style.options.erase("dynamic") > 0;
  return style;
}

CatalogueRunner::CatalogueRunner(CaseRunner& runner, JobStatus& status, HitExaminer& hits,
                                 const JobSettings& settings)
    : runner_(runner),
      target_(runner.target()),
      catalogue_(*settings.catalogue),
      status_(status),
      hits_(hits),
      is_asked_for_(settings.filter.asks_for_a_catalogue() ||
                    runner.profile().kind == CaseKind::kCatalogue),
      choices_(settings.seed + 5) {
  for (std::vector<size_t>& round : first_rounds(settings, choices_)) {
    if (round.empty()) return;
    generators_.emplace_back(RowFiller{*settings.catalogue, target_.dialect(), choices_},
                             std::move(round), [this](const Case& program) {
                               ++status_.heartbeat;
                               return propose(target_, program, !runner_.is_repeatable());
                             });
    generators_.back().declines = settings.declines;
  }
}

void CatalogueRunner::steer(const std::set<Pattern>& known) {
  for (CatalogueGenerator& generator : generators_) generator.set_known(known);
}

std::optional<Trial> CatalogueRunner::begin(const Case& program) {
  std::optional<Trial> trial = begin_trial(target_, program);
  status_.tally.cases += trial.has_value();
  return trial;
}

void CatalogueRunner::end(const Trial& trial, std::span<const Case> pack) {
  Tally& tally = status_.tally;
  count_reach(trial, tally);
  tally.declined += trial.was_declined();
  tally.inconclusive += !trial.failure() && trial.suspicion();
  if (!trial.failure()) return;
  const Stage& stage = target_.stage(trial.failure()->stage);
  const Check check = check_on(target_, stage);
  const Oracle oracle = measured_oracle(target_);
  // A compiler also fuses code that shares nothing.
  if (stage.packs && pack.size() > 1 && !is_about_an_error(trial.failure()->divergence.kind) &&
      !trial.failure()->divergence.is_crash_or_hang() &&
      run_check(trial.test_case(), oracle, check).passed()) {
    const Case whole = joined(pack);
    if (const CheckResult result = run_check(whole, oracle, check); result.failed())
      return hits_.submit(whole, {stage.name, result.divergence()});
  }
  hits_.submit(trial.test_case(), *trial.failure());
}

void CatalogueRunner::run_alone(const Case& program, std::span<const Stage> leaves) {
  std::optional<Trial> trial = begin(program);
  if (!trial) return;
  for (const Stage& stage : leaves) runner_.packer().run(stage, *trial);
  end(*trial, {});
}

void CatalogueRunner::run_pack() {
  PackStyle style = draw_pack_style(target_, catalogue_, choices_);
  if (!runner_.packer().trusts_shortcuts()) style.shortcuts.clear();
  CatalogueGenerator& generator = generators_[!style.shortcuts.empty()];
  // One size that a member fixes has all of them compiled again.
  const size_t most_statements = kStatementsPerPack / (style.dynamic ? 2 : 1);
  std::deque<CatalogueProgram> programs;
  std::deque<Trial> trials;
  std::vector<Trial*> members;
  std::vector<Case> pack;
  size_t statements = 0;
  for (int i = 0; i < kMostProgramsPerPack && statements < most_statements && !runner_.is_done();
       ++i) {
    std::optional<CatalogueProgram> next = generator.next(style);
    if (!next) continue;
    const Case& program = programs.emplace_back(*std::move(next)).test_case;
    std::optional<Trial> trial = begin(program);
    if (!trial) {
      programs.pop_back();
      continue;
    }
    ++status_.tally.valid;
    statements += statements_of(program).size();
    members.push_back(&trials.emplace_back(*std::move(trial)));
    // What fails by a shortcut is confirmed alone.
    if (style.shortcuts.empty()) pack.push_back(program);
  }
  std::vector<Case> singles = generator.take_crashing();
  idle_packs_ = members.empty() && singles.empty() ? idle_packs_ + 1 : 0;
  if (idle_packs_ >= kMostIdlePacks) {
    if (is_asked_for_) throw UserError("no row of the catalogue runs on eager");
    return generators_.clear();
  }
  if (std::optional<Case> refused = generator.take_refused();
      refused && features_of(target_).has(Feature::kErrors))
    singles.push_back(*std::move(refused));
  std::vector<Declines::Operators> operators;
  for (const CatalogueProgram& program : programs)
    std::ranges::transform(program.entries, std::back_inserter(operators.emplace_back()),
                           Declines::of_entry);
  const std::vector<Stage> leaves = leaves_for(target_, style);
  for (const Stage& stage : leaves) runner_.run_together(stage, members, operators);
  for (size_t i = 0; i < trials.size(); ++i) {
    end(trials[i], pack);
    for (const size_t entry : programs[i].entries)
      status_.compiled_entries[entry] |= trials[i].ran_compiled() || trials[i].failure();
  }
  for (const Case& program : singles) {
    if (!runner_.is_done()) run_alone(program, leaves);
  }
}

}  // namespace tensorsift
