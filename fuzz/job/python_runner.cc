#include "fuzz/job/python_runner.h"

#include <absl/strings/match.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/user_error.h"
#include "fuzz/job/case_runner.h"
#include "grammar/observations.h"
#include "targets/measured/measured_oracle.h"
#include "targets/printing/construct_printer.h"

namespace tensorsift {
namespace {

// Only inside a handler does it show that a tracer raises where CPython does not.
constexpr int kIdleHandlerPercent = 25;
constexpr int kUntracedHandlerPercent = 8;

// Nothing if it cannot be loaded, or raises. It has no calls if it costs the worker.
std::optional<Evaluation> run_on_eager(Target& target, const Case& test_case) {
  std::optional<Evaluation> expected = measured_oracle(target).expect(test_case);
  return expected && has_raised(expected->calls) ? std::nullopt : expected;
}

bool has_a_meant_break(const Node& statement) {
  bool found = false;
  walk(observed(statement),
       [&found](const Node& node) { found |= node.construct->type == "pause"; });
  return found;
}

// What an operator raises is judged in the case language, where the dialect says what is promised.
bool may_fail_in_an_operator(const Node& root) {
  bool found = false;
  walk(root, [&](const Node& node) {
    const std::string& type = node.construct->type;
    found |= type == "tensor" || type == "array" || absl::StrContains(node.name, "np.") ||
             type == "size";
  });
  return found;
}

bool handles_errors(const Node& root) {
  static const RE2 block(R"((?m)^ *(try:|with ))");
  bool found = false;
  walk(root, [&found](const Node& node) { found |= RE2::PartialMatch(node.name, block); });
  return found;
}

}  // namespace

std::optional<Case> settled(Target& target, Case proposed, Choices& choices, bool may_handle) {
  const Grammar& grammar = grammar_of(target.dialect());
  std::optional<Evaluation> first = run_on_eager(target, proposed);
  if (!first) {
    Positions broken;
    for (const Positions& part : independent_parts(proposed)) {
      if (!run_on_eager(target, grammar.with_definitions(with_only(proposed, part))))
        broken.insert(part.begin(), part.end());
    }
    proposed = without_statements(std::move(proposed), broken);
    if (!proposed.body.empty()) first = run_on_eager(target, proposed);
  }
  if (!first) return std::nullopt;
  if (first->calls.empty()) return proposed;
  const std::vector<Value>& results = first->calls.back().result.items();
  const bool returns_tensors = is_pure(proposed);
  // A statement may raise in the first call alone.
  const bool has_one_result = proposed.calls.size() == 1 || proposed.body.size() <= 2;
  std::set<std::string> raised;
  Positions dropped;
  for (size_t i = 0; i < proposed.body.size(); ++i) {
    Node& root = observed(proposed.body[i]);
    walk(root, [&](const Node& node) {
      if (node.kind == Node::Kind::kVariable && raised.contains(node.name)) dropped.insert(i);
    });
    if (is_an_error(results.at(i))) {
      raised.insert(*proposed.body[i].assigned_name());
      if (returns_tensors || may_fail_in_an_operator(root)) dropped.insert(i);
    } else if (is_handler(root) &&
               (returns_tensors || !may_handle || has_a_meant_break(proposed.body[i]) ||
                !choices.percent(has_one_result ? kIdleHandlerPercent : 50))) {
      root = Node(root.children[0]);
    }
    if (!may_handle && handles_errors(root)) dropped.insert(i);
  }
  proposed = without_statements(std::move(proposed), dropped);
  if (proposed.body.empty()) return std::nullopt;
  return grammar.with_definitions(std::move(proposed));
}

PythonRunner::PythonRunner(Target& target, Profile& profile, JobStatus& status, HitExaminer& hits,
                           uint64_t seed)
    : target_(target), profile_(profile), status_(status), hits_(hits), choices_(seed) {}

std::optional<Trial> PythonRunner::trial_of(const Case& test_case) {
  ++status_.heartbeat;
  std::optional<Evaluation> expected = run_on_eager(target_, test_case);
  if (!expected) return std::nullopt;
  Trial trial(target_, test_case, *std::move(expected));
  trial.run_all();
  return trial;
}

bool PythonRunner::run(const Case& proposed) {
  // Paddle's tracer leaves a whole function to Python for one handler in it.
  const bool may_handle = taken_up_ > passed_over_ || choices_.percent(kUntracedHandlerPercent);
  const std::optional<Case> test_case = settled(target_, proposed, choices_, may_handle);
  const std::optional<Trial> trial = test_case ? trial_of(*test_case) : std::nullopt;
  idle_cases_ = trial ? 0 : idle_cases_ + 1;
  if (idle_cases_ >= kMostIdleCases) throw UserError("no case of the Python grammar runs on eager");
  if (!trial) return false;
  Tally& tally = status_.tally;
  ++tally.cases;
  ++tally.valid;
  count_reach(*trial, tally);
  tally.inconclusive += !trial->failure() && trial->suspicion();
  tally.observations += std::ssize(test_case->body);
  profile_.constructs.count_observations(test_case->body.size());
  learn(*test_case, trial->last_run());
  if (!trial->failure()) return true;
  target_.on_coverage = nullptr;
  submit_wrong_parts(*test_case, *trial->failure());
  return false;
}

void PythonRunner::learn(const Case& test_case, const Run& run) {
  has_seen_lines_ |= !run.traced_lines.empty();
  if (!has_seen_lines_ || is_pure(test_case)) return;
  const std::vector<int> lines = print_constructs(test_case, target_.dialect()).lines;
  // The line before the first statement is the first of `f`.
  if (std::ranges::any_of(test_case.body, handles_errors))
    ++(run.traced_lines.contains(lines[0] - 1) ? taken_up_ : passed_over_);
  for (size_t i = 0; i < test_case.body.size(); ++i) {
    const auto has_one_of = [&](const std::set<int>& noted) {
      return noted.lower_bound(lines[i]) != noted.lower_bound(lines[i + 1]);
    };
    const bool broke = has_one_of(run.breaking_lines);
    const bool was_traced = !broke && has_one_of(run.traced_lines);
    status_.tally.traced_observations += was_traced;
    if (was_traced || (broke && !has_a_meant_break(test_case.body[i])))
      profile_.constructs.learn(test_case.body[i], was_traced);
  }
}

// Each part that is wrong by itself is a hit, and the rest is judged again without it.
void PythonRunner::submit_wrong_parts(Case test_case, Failure failure) {
  const Grammar& grammar = grammar_of(target_.dialect());
  while (!status_.should_stop) {
    std::vector<Positions> parts = independent_parts(test_case);
    const Json path = failure.divergence.details.value("path", Json::array());
    const bool names_one =
        path.size() > 1 && path[0] == "result" && path[1] < test_case.body.size();
    if (names_one)
      std::erase_if(parts,
                    [&](const Positions& part) { return !part.contains(path[1].get<size_t>()); });
    const auto wrong = std::ranges::find_if(parts, [&](const Positions& part) {
      if (part.size() == test_case.body.size()) return false;
      const Case alone = grammar.with_definitions(with_only(test_case, part));
      const std::optional<Trial> trial = trial_of(alone);
      if (trial && trial->failure()) hits_.submit(alone, *trial->failure());
      return trial && trial->failure();
    });
    if (wrong == parts.end()) break;
    test_case = grammar.with_definitions(without_statements(std::move(test_case), *wrong));
    const std::optional<Trial> rest = trial_of(test_case);
    if (!rest || !rest->failure()) return;
    failure = *rest->failure();
  }
  hits_.submit(test_case, failure);
}

}  // namespace tensorsift
