#include "triage/confirm/history.h"

#include <algorithm>

#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

constexpr size_t kMostJoinedCases = 4;
// On a slow stage, only the members of the last pack can be tried.
constexpr size_t kLongestSlowHistory = 24;

// With names that `other` does not have.
Case apart_from(const Case& other, Case test_case) {
  std::string suffix = "_e";
  const auto is_taken = [&] {
    bool found = std::ranges::any_of(
        other.parameters, [&](const std::string& name) { return name.ends_with(suffix); });
    walk_code(other, [&](const Node& node) { found |= node.name.ends_with(suffix); });
    return found;
  };
  while (is_taken()) suffix += "e";
  return with_tidy_names(std::move(test_case), suffix);
}

template <typename Item>
void prepend(const std::vector<Item>& first, std::vector<Item>& rest) {
  rest.insert(rest.begin(), first.begin(), first.end());
}

class Bisection {
 public:
  Bisection(Tester& tester, const Case& test_case, const std::string& stage, Deadline deadline)
      : tester_(tester),
        case_(test_case),
        check_(tester.check_for({stage})),
        is_slow_(tester.is_slow(stage)),
        deadline_(deadline) {}

  std::optional<Case> run(std::span<const Case> history) {
    if (is_slow_) history = history.last(std::min(history.size(), kLongestSlowHistory));
    std::vector<Case> needed(history.begin(), history.end());
    if (is_slow_) {
      std::erase_if(needed, [this](const Case& other) {
        return !other.is_program() || !try_evaluate(side_by_side(other, case_), tester_.dialect());
      });
    }
    if (needed.empty() || !fails_with(needed)) return std::nullopt;
    // Halves go first, and then ever smaller parts.
    for (size_t part = (needed.size() + 1) / 2; needed.size() > 1; part = (part + 1) / 2) {
      for (size_t start = 0; start < needed.size() && part < needed.size();) {
        if (Clock::now() > deadline_) return std::nullopt;
        std::vector<Case> rest = needed;
        rest.erase(rest.begin() + start, rest.begin() + std::min(start + part, rest.size()));
        if (fails_with(rest)) {
          needed = std::move(rest);
        } else {
          start += part;
        }
      }
      if (needed.size() > kMostJoinedCases * part) return std::nullopt;
      if (part == 1) break;
    }
    for (const auto join : {side_by_side, one_after_the_other}) {
      tester_.restart();
      if (Case whole = joined(needed, join); fails(whole)) return whole;
    }
    return std::nullopt;
  }

 private:
  Case joined(std::span<const Case> earlier, Case (*join)(const Case&, const Case&)) const {
    Case whole = case_;
    for (size_t i = earlier.size(); i-- > 0;) whole = join(earlier[i], whole);
    return whole;
  }

  bool fails(const Case& test_case) const {
    std::optional<Evaluation> expected = try_evaluate(test_case, tester_.dialect());
    return expected && check_(test_case, *std::move(expected)).failed();
  }

  bool fails_with(std::span<const Case> earlier) {
    if (is_slow_) return fails(joined(earlier, side_by_side));
    tester_.restart();
    for (const Case& other : earlier) fails(other);
    return fails(case_);
  }

  Tester& tester_;
  const Case& case_;
  Check check_;
  bool is_slow_;
  Deadline deadline_;
};

}  // namespace

Case side_by_side(const Case& first, const Case& second) {
  Case earlier = apart_from(second, first);
  Case whole = second;
  const auto returns = [](const Case& part) {
    return !part.body.empty() && part.body.back().kind == Kind::kReturn;
  };
  if (returns(earlier)) {
    // A compiler drops what is not returned.
    const std::string result = earlier.fresh_name("first") + std::to_string(whole.body.size());
    earlier.body.back() = Node::assign(result, earlier.body.back().children[0]);
    if (returns(whole)) {
      Node& results = whole.body.back().children[0];
      results = Node::of(Kind::kTuple, {results, Node::variable(result)});
    }
  }
  prepend(earlier.preamble, whole.preamble);
  prepend(earlier.parameters, whole.parameters);
  prepend(earlier.body, whole.body);
  for (size_t i = 0; i < whole.calls.size(); ++i)
    prepend(earlier.calls[i % earlier.calls.size()], whole.calls[i]);
  return whole;
}

Case one_after_the_other(const Case& first, const Case& second) {
  Case earlier = apart_from(second, first);
  Case whole = second;
  const std::string is_first = second.fresh_name("is_first");
  earlier.parameters.push_back(is_first);
  for (Call& call : earlier.calls) {
    call.push_back(Node::literal(Value::boolean(true)));
    call.resize(call.size() + second.parameters.size());
  }
  Call absent(first.parameters.size());
  absent.push_back(Node::literal(Value::boolean(false)));
  for (Call& call : whole.calls) prepend(absent, call);
  prepend(earlier.calls, whole.calls);
  prepend(earlier.preamble, whole.preamble);
  prepend(earlier.parameters, whole.parameters);
  prepend({Node::of(Kind::kIf, {Node::variable(is_first), Node::of(Kind::kBlock, earlier.body),
                                Node{Kind::kBlock}})},
          whole.body);
  return whole;
}

std::optional<Case> with_earlier_cases(Tester& tester, const Case& test_case,
                                       const std::string& stage, std::span<const Case> history,
                                       Deadline deadline) {
  return Bisection(tester, test_case, stage, deadline).run(history);
}

}  // namespace tensorsift
