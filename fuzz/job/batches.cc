#include "fuzz/job/batches.h"

#include <algorithm>
#include <deque>

#include "fuzz/generate/calls.h"
#include "fuzz/generate/generator.h"

namespace tensorsift {
namespace {

// A call costs a ten-thousandth of a compilation, so each compiled program gets many.
constexpr size_t kCallsPerPack = 16;
// On a quick stage, judging that many would take a good part of the time.
constexpr size_t kCallsPerQuickPack = 4;
constexpr size_t kSinglesPerPack = 24;
constexpr size_t kProgramsPerPack = 12;
constexpr int kAttemptsPerMember = 50;
// Such a program runs alone, at several times the cost. The sweep has its operators too.
constexpr int kGraphBreakPercent = 15;
constexpr int kEagerCasesPerTurn = 20;
// The sweep finds most, soonest, so it has the first packs to itself.
constexpr int64_t kOpeningPacks = 8;

Case program_with_calls(const Profile& profile, Choices& choices, size_t calls) {
  Case program = generate_program(profile, choices);
  add_calls_with_new_values(program, calls, profile, choices);
  return program;
}

bool differentiates(const Case& program) {
  bool found = false;
  for (const Node& argument : program.calls[0]) {
    walk(argument, [&found](const Node& node) {
      found |= node.value.array && node.value.array->requires_grad;
    });
  }
  return found;
}

// By a shape that depends on data or changes in place, or by `out=` a strided argument.
bool may_break_the_graph(const Case& program) {
  bool found = false;
  walk_code(program, [&](const Node& node) {
    if (node.kind != Node::Kind::kApply) return;
    const Operator& row = *find_operator(node.name);
    found |= row.shape_depends_on_data ||
             (node.form == Form::kInplace && row.aliasing == Aliasing::kView);
    if (node.form != Form::kOut) return;
    const auto out = std::ranges::find(program.parameters, node.children.back().name);
    found |= out == program.parameters.end() ||
             program.calls[0][out - program.parameters.begin()].kind != Node::Kind::kLiteral;
  });
  return found;
}

}  // namespace

Sweep::Sweep(const Profile& profile, Choices& choices, bool opens_with_float32)
    : profile_(profile), choices_(choices), takes_float32_(opens_with_float32) {}

Case Sweep::next(size_t calls) {
  if (remaining_.empty()) {
    for (const Operator* row : profile_.operators) {
      // A few dtypes of each operator in each round, so that the first round is soon over.
      const DTypeSet dtypes = profile_.dialect.support(*row)->dtypes & profile_.dtypes;
      if (takes_float32_ && dtypes.contains(DType::kFloat32)) {
        remaining_.emplace_back(row, DType::kFloat32);
        continue;
      }
      // More parameters give more to vary.
      constexpr std::array kGroups = {kFloats, kEveryDType, kIntegrals,
                                      kFloats, kEveryDType, kIntegrals};
      for (DTypeSet group :
           std::span(kGroups).first(std::min(kGroups.size(), row->parameters.size() * 3 - 1))) {
        if (!(dtypes & group).empty())
          remaining_.emplace_back(row, draw_dtype(choices_, dtypes & group));
      }
    }
    takes_float32_ = false;
    choices_.shuffle(remaining_);
    // Like operators fuse into one kernel, while each call to a library splits a pack into two
    // more. So packs are drawn from like operators, and only their order is mixed.
    std::ranges::sort(remaining_, {}, [](const auto& entry) {
      return std::pair(is_complex(entry.second), entry.first->family);
    });
    std::vector<decltype(remaining_)> packs((remaining_.size() + kSinglesPerPack - 1) /
                                            kSinglesPerPack);
    for (size_t i = 0; i < remaining_.size(); ++i)
      packs[i / kSinglesPerPack].push_back(remaining_[i]);
    choices_.shuffle(packs);
    remaining_.clear();
    for (const auto& pack : packs) remaining_.insert(remaining_.end(), pack.begin(), pack.end());
  }
  const auto [row, dtype] = remaining_.back();
  remaining_.pop_back();
  std::optional<Case> single = generate_single(profile_, choices_, *row, dtype);
  if (!single) return program_with_calls(profile_, choices_, calls);
  add_calls_with_new_values(*single, calls, profile_, choices_);
  return *single;
}

Batches::Batches(CaseRunner& runner, uint64_t seed)
    : runner_(runner),
      choices_(seed),
      eager_sweep_(runner.profile(), choices_),
      packed_sweep_(runner.profile(), choices_, runner.target().has_upstream()) {}

void Batches::run_eager() {
  const Deadline deadline = runner_.is_repeatable() ? Deadline::max() : after_seconds(0.05);
  for (int i = 0; i < kEagerCasesPerTurn && Clock::now() < deadline && !runner_.is_done(); ++i) {
    const Case test_case = runner_.profile().length == 0 && choices_.percent(70)
                               ? eager_sweep_.next(2)
                               : program_with_calls(runner_.profile(), choices_, 1);
    if (const std::optional<Trial> trial = runner_.begin(test_case)) runner_.end(*trial);
  }
}

// Where compiling is quick, snippets find more than packs do.
bool Batches::takes_packs(const Stage& stage) const {
  return runner_.target().is_leaf(stage) &&
         (stage.packs || (stage.quick && runner_.profile().kind == CaseKind::kPrograms));
}

bool Batches::has_packs() const {
  return std::ranges::any_of(runner_.target().stages(),
                             [this](const Stage& stage) { return takes_packs(stage); });
}

size_t Batches::calls_per_pack() const {
  return std::ranges::any_of(runner_.target().stages(), &Stage::packs) ? kCallsPerPack
                                                                       : kCallsPerQuickPack;
}

// One member with gradients sends the whole pack through the compiler's costlier way for training.
Case Batches::next_member(const Case* first) {
  for (int attempt = 1;; ++attempt) {
    Case program = generate_program(runner_.profile(), choices_);
    const bool fits = (first == nullptr || differentiates(program) == differentiates(*first)) &&
                      (!may_break_the_graph(program) || choices_.percent(kGraphBreakPercent));
    if (!fits && attempt < kAttemptsPerMember) continue;
    add_calls_with_new_values(program, calls_per_pack(), runner_.profile(), choices_);
    return program;
  }
}

void Batches::run_packed() {
  const bool sweeps =
      runner_.profile().length == 0 && (++packs_ <= kOpeningPacks || choices_.percent(45));
  const size_t size = sweeps ? kSinglesPerPack : kProgramsPerPack;
  const bool dynamic =
      runner_.profile().features.has(Feature::kDynamicShapes) && choices_.percent(12);
  std::deque<Case> cases;
  std::deque<Trial> trials;
  std::vector<Trial*> members;
  for (size_t attempt = 0; attempt < 4 * size && trials.size() < size && !runner_.is_done();
       ++attempt) {
    Case& member =
        cases.emplace_back(sweeps ? packed_sweep_.next(calls_per_pack())
                                  : next_member(cases.empty() ? nullptr : &cases.front()));
    member.dynamic = dynamic;
    // Eager's verdict is in; what it refuses or gets wrong would only spoil the pack.
    std::optional<Trial> trial = runner_.begin(member);
    if (trial && !trial->refused_call()) members.push_back(&trials.emplace_back(*std::move(trial)));
  }
  std::vector<Declines::Operators> operators;
  operators.reserve(trials.size());
  for (const Trial& trial : trials)
    operators.push_back(Declines::of(trial.expected().applications));
  for (const Stage& stage : runner_.target().stages()) {
    if (takes_packs(stage)) runner_.run_together(stage, members, operators);
  }
  for (const Trial& trial : trials) runner_.end(trial);
}

}  // namespace tensorsift
