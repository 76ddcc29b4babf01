// All that the investigation of a hit asks of a target.
#pragma once

#include "reference/interpreter/oracle.h"
#include "targets/trial.h"
#include "triage/confirm/check.h"

namespace tensorsift {

class Tester {
 public:
  virtual ~Tester() = default;

  virtual const Dialect& dialect() const = 0;
  virtual Oracle oracle_for(const Case&) { return dialect(); }
  // The first stage at which the case diverges, if any.
  virtual std::optional<Failure> first_failure(const Case& test_case) = 0;
  // For variants of a case that has failed in this way.
  virtual Check check_for(const Failure& failure) = 0;
  // Null unless packs pay for such variants.
  virtual PackedCheck packed_check_for(const Failure& failure) = 0;
  // Whether each new program takes the stage a second or so.
  virtual bool is_slow(const std::string& stage) const = 0;
  // The first pass of the stage after which the case fails. Empty if it fails before any has run,
  // or if none can be shown to be the first.
  virtual std::string breaking_pass(const Case& test_case, const std::string& stage) = 0;
  // The full name of that stage, or of the one that runs its graphs if the fault lies there.
  virtual std::string blamed_stage(const Case& test_case, const std::string& stage) = 0;
  // The next case runs in a process that has run no other.
  virtual void restart() = 0;
};

// Whether a smaller case that diverges on a stage may stand for the larger one.
using Admits = std::function<bool(const Case&, const std::string& stage)>;

class TargetTester : public Tester {
 public:
  // Whether cases share a worker, or each gets a new one because it leaves state behind.
  enum class Workers : bool { kShared, kFresh };

  explicit TargetTester(Target& target, Admits admits = nullptr, Workers workers = Workers::kShared)
      : target_(target), admits_(std::move(admits)), workers_(workers) {}

  const Dialect& dialect() const override { return target_.dialect(); }
  Oracle oracle_for(const Case& test_case) override;
  std::optional<Failure> first_failure(const Case& test_case) override;
  Check check_for(const Failure& failure) override;
  PackedCheck packed_check_for(const Failure& failure) override;
  bool is_slow(const std::string& stage) const override;
  std::string breaking_pass(const Case& test_case, const std::string& stage) override;
  std::string blamed_stage(const Case& test_case, const std::string& stage) override;
  void restart() override { target_.restart(); }

  // For a hit that has taken eager's whole timeout already.
  void suspect_an_eager_hang() { suspects_an_eager_hang_ = true; }

 private:
  CheckResult run(const Stage& stage, const Case& test_case);
  CheckResult run(const Stage& stage, const Case& test_case, Evaluation expected);

  Target& target_;
  Admits admits_;
  Workers workers_;
  bool suspects_an_eager_hang_ = false;
};

// Below 1 where a run that should crash, and does not end, is not worth waiting for.
double timeout_share_for_crash(const Stage& stage, DivergenceKind kind, const Case& test_case);

}  // namespace tensorsift
