// For tests: a framework that is wrong wherever a rule says so, and runs nothing.
#pragma once

#include "triage/confirm/tester.h"

namespace tensorsift {

class FakeTester : public Tester {
 public:
  // One use of an operator, with one element of its result.
  struct Use {
    std::string name;
    DType dtype;
    Wide result;
    const std::set<std::string>& earlier;  // The operators that the process has run.
  };
  struct Bug {
    std::function<bool(const Use&)> shows;
    std::string stage = "eager";
    DivergenceKind kind = DivergenceKind::kValue;
  };

  // The bugs of earlier stages come first.
  explicit FakeTester(std::vector<Bug> bugs) : bugs_(std::move(bugs)) {}

  const Dialect& dialect() const override { return builtin_dialect("torch"); }

  std::optional<Failure> first_failure(const Case& test_case) override {
    ++runs;
    size_t first = bugs_.size();
    const auto on_value = [&](int, const Node& node, const Value& value) {
      if (node.kind != Node::Kind::kApply || !value.array) return;
      for (int64_t i = 0; i < value.array->size(); ++i) {
        const Use use{node.name, value.array->dtype, (*value.array)[i].real.point(), earlier_};
        for (size_t bug = 0; bug < first; ++bug) first = bugs_[bug].shows(use) ? bug : first;
      }
      earlier_.insert(node.name);
    };
    evaluate(test_case, dialect(), {.on_value = on_value});
    if (first == bugs_.size()) return std::nullopt;
    return Failure{bugs_[first].stage, {.kind = bugs_[first].kind}};
  }

  Check check_for(const Failure& failure) override {
    return [this, stage = failure.stage](const Case& test_case, const Evaluation&) {
      const std::optional<Failure> found = first_failure(test_case);
      if (found && found->stage == stage) return CheckResult::fail(found->divergence);
      return found && found->stage == "eager" ? CheckResult::unknown("eager fails first")
                                              : CheckResult::pass();
    };
  }

  PackedCheck packed_check_for(const Failure&) override { return nullptr; }
  bool is_slow(const std::string&) const override { return false; }
  std::string breaking_pass(const Case&, const std::string&) override { return ""; }
  std::string blamed_stage(const Case&, const std::string& stage) override {
    return "fake:" + stage;
  }
  void restart() override { earlier_.clear(); }

  int runs = 0;

 private:
  std::vector<Bug> bugs_;
  std::set<std::string> earlier_;
};

}  // namespace tensorsift
