// Runs one case on one stage, for triage to learn from.
#pragma once

#include "reference/interpreter/oracle.h"
#include "targets/target.h"

namespace tensorsift {

// Only a pass shows that a change has cured a failure, and only a failure that it has not.
class CheckResult {
 public:
  static CheckResult pass() { return {Status::kPass, {}, ""}; }
  static CheckResult fail(Divergence divergence) {
    return {Status::kFail, std::move(divergence), ""};
  }
  static CheckResult unknown(std::string reason) {
    return {Status::kUnknown, {}, std::move(reason)};
  }

  bool passed() const { return status_ == Status::kPass; }
  bool failed() const { return status_ == Status::kFail; }
  bool is_unknown() const { return status_ == Status::kUnknown; }

  const Divergence& divergence() const { return divergence_; }  // If it failed.
  const std::string& reason() const { return reason_; }         // If it is unknown.

 private:
  enum class Status : uint8_t { kPass, kFail, kUnknown };

  CheckResult(Status status, Divergence divergence, std::string reason)
      : status_(status), divergence_(std::move(divergence)), reason_(std::move(reason)) {}

  Status status_;
  Divergence divergence_;
  std::string reason_;
};

// Gets a case and its evaluation.
using Check = std::function<CheckResult(const Case&, Evaluation)>;

// Unknown if the case has no meaning to the oracle.
CheckResult run_check(const Case& test_case, const Oracle& oracle, const Check& check);

// The same for several cases, which share compilations. A pack may hide a bug.
using PackedCheck = std::function<std::vector<CheckResult>(std::span<const Case>)>;

// Fails if the case diverges on `stage` while its eager stage is right. Passes if the stage has run
// every call, and each was judged right.
Check check_on(Target& target, const Stage& stage);
PackedCheck packed_check_on(Target& target, const Stage& stage);

}  // namespace tensorsift
