// Variants of a failing case, and whether they show that it repeats a finding.
#pragma once

#include "triage/confirm/check.h"
#include "triage/identity/conditions.h"

namespace tensorsift {

// A case, and how it fails on the stage that `check` runs.
struct Experiment {
  const Case& test_case;
  const Divergence& divergence;
  Oracle oracle;
  const Check& check;
  PackedCheck packed_check;  // Where packs pay.
  const Dialect& dialect = oracle.dialect();
};

// The variants of one case that the reference takes, and what the stage does with them.
class Variants {
 public:
  // Which count as the failure of the original. Losses are crashes and hangs.
  enum class Failures : bool { kTheSame, kAnyButLosses };

  explicit Variants(const Experiment& failing, Failures failures = Failures::kTheSame);

  // It is a case, and must raise only if the original must.
  bool is_valid(const Case& variant) const;
  // The first valid case without the condition.
  std::optional<Case> without(const Condition& condition) const;
  // A failure of another kind shows neither that this one is there nor that it is gone.
  CheckResult run(const Case& variant) const;
  // Unknown if it is not.
  CheckResult run_if_valid(const Case& variant) const;
  std::vector<CheckResult> run_packed(std::span<const Case> variants) const;

 private:
  bool is_valid(const Case& variant, const Evaluation& expected) const;
  CheckResult of_the_same_failure(const CheckResult& result) const;

  const Experiment& failing_;
  Failures failures_;
  bool must_raise_;
};

// What came of taking each condition out of a case in turn.
struct Removal {
  enum class Result : uint8_t {
    kCured,       // Each time. The case is a repeat.
    kStillFails,  // Once, in the same way. The case holds another bug.
    kUnknown,
  };

  Result result = Result::kUnknown;
  std::optional<Case> rest;  // The case without one condition: with kStillFails, that one.
  Divergence divergence;     // With kStillFails.
  bool rest_fails_otherwise = false;
};

// The case meets the conditions. If it `is_minimized`, it needs those that cannot be taken out.
Removal take_out(const Conditions& conditions, const Experiment& failing, bool is_minimized);
// Whether it still fails without one of those that can be taken out. It never shows a cure.
Removal take_out_any(const Conditions& conditions, const Experiment& failing);

}  // namespace tensorsift
