#include "targets/packer.h"

namespace tensorsift {
namespace {

// One program in some thousands keeps a compiler busy for minutes. Only when it is alone does it
// get the whole timeout.
constexpr double kOverdueFactor = 12;
constexpr double kLeastOverdueSeconds = 15;
constexpr double kWeightOfLatestPack = 0.1;
constexpr int kFewMisled = 10;

// The members of a pack would share one generator, and an error would end it.
bool can_share_a_pack(const Trial& trial, const Stage& stage) {
  const Features used = trial.expected().used;
  const bool is_a_line = trial.test_case().is_catalogued ? stage.packs && !has_raised(trial.eager())
                                                         : trial.test_case().is_program();
  return is_a_line && !used.has(Feature::kRandom) && !used.has(Feature::kErrors);
}

}  // namespace

void Packer::run(const Stage& stage, std::span<Trial* const> trials) {
  // By the number of calls, whether shapes are dynamic, and the options.
  std::map<std::tuple<size_t, bool, AdapterOptions>, std::vector<Trial*>> packs;
  for (Trial* trial : trials) {
    if (!admits(stage, *trial)) continue;
    const Case& test_case = trial->test_case();
    // A shape that depends on data cuts the graph in two, and all before it would be traced again.
    const bool breaks_the_graph =
        trial->expected().used.has(Feature::kDataShapes) && test_case.statement_count() > 1;
    if ((breaks_the_graph || !can_share_a_pack(*trial, stage)) &&
        !trial->target().runs_natively(stage, test_case)) {
      run_alone(stage, *trial, breaks_the_graph);
    } else {
      packs[{test_case.calls.size(), test_case.dynamic, test_case.options}].push_back(trial);
    }
  }
  for (const auto& [shape, members] : packs) run_pack(stage, members);
}

void Packer::run(const Stage& stage, Trial& trial) {
  if (admits(stage, trial)) run_alone(stage, trial, false);
}

bool Packer::admits(const Stage& stage, const Trial& trial) {
  if (trial.failure() || !trial.suits(stage)) return false;
  trials_ += !stage.shortcut.empty() || stage.packs;
  return true;
}

bool Packer::trusts_shortcuts() const { return misled_trials_ <= kFewMisled + trials_ / 10; }

bool Packer::may_take_shortcut(const Stage& stage) const {
  return use_ != Use::kExact && !stage.shortcut.empty() && trusts_shortcuts();
}

void Packer::settle_shortcut(const Stage& stage, Trial& trial) {
  trial.settle_shortcut(stage);
  misled_trials_ += !trial.took_shortcut() && !trial.failure();
}

// Each piece of a broken graph would cost a run of the C++ compiler.
bool Packer::run_alone(const Stage& stage, Trial& trial, bool breaks_the_graph) {
  const bool takes_shortcut =
      may_take_shortcut(stage) && (breaks_the_graph || stage.prefers_shortcut);
  if (takes_shortcut) trial.begin_shortcut(stage);
  takes_shortcut ? trial.run(stage.by_shortcut()) : trial.run(stage);
  const bool is_sound = !trial.last_run().lost && !has_raised(trial.last_run().calls);
  if (takes_shortcut) settle_shortcut(stage, trial);
  return is_sound;
}

Pack Packer::compile(const Stage& stage, std::span<Trial* const> trials) {
  std::vector<const Case*> cases;
  for (const Trial* trial : trials) cases.push_back(&trial->test_case());
  const bool has_choice = may_take_shortcut(stage);
  const bool takes_shortcut = has_choice && stage.prefers_shortcut;
  PackTerms terms{.must_stay_whole = has_choice && !takes_shortcut};
  if (use_ == Use::kSearch && usual_seconds_ > 0)
    terms.seconds = std::max(kLeastOverdueSeconds, kOverdueFactor * usual_seconds_);
  const Clock::time_point start = Clock::now();
  Pack pack =
      trials[0]->target().run_packed(takes_shortcut ? stage.by_shortcut() : stage, cases, terms);
  if (!pack.runs) return pack;
  const double weight = usual_seconds_ > 0 ? kWeightOfLatestPack : 1;
  usual_seconds_ += weight * (seconds_since(start) - usual_seconds_);
  for (size_t i = 0; i < trials.size(); ++i) {
    if (takes_shortcut) trials[i]->begin_shortcut(stage);
    trials[i]->judge_run(stage, pack.runs->at(i));
    if (takes_shortcut) settle_shortcut(stage, *trials[i]);
  }
  return pack;
}

bool Packer::bisect(const Stage& stage, std::span<Trial* const> trials) {
  const bool is_first_half_sound = run_pack(stage, trials.first(trials.size() / 2));
  run_pack(stage, trials.subspan(trials.size() / 2), is_first_half_sound);
  return false;
}

bool Packer::run_pack(const Stage& stage, std::span<Trial* const> trials, bool must_fail) {
  if (trials.size() == 1) return run_alone(stage, *trials[0], false);
  if (must_fail) return bisect(stage, trials);
  const Pack pack = compile(stage, trials);
  if (pack.runs) return true;
  if (pack.suspect) {
    std::vector<Trial*> rest(trials.begin(), trials.end());
    rest.erase(rest.begin() + *pack.suspect);
    const bool is_sound = run_alone(stage, *trials[*pack.suspect], pack.broke_its_graph);
    return run_pack(stage, rest) && is_sound;
  }
  return bisect(stage, trials);
}

}  // namespace tensorsift
