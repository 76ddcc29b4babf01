// What one snippet may do, from runs of it on the eager stage.
#pragma once

#include "targets/measured/spread.h"
#include "targets/target.h"

namespace tensorsift {

inline constexpr const char* kDependsOnChance = "it depends on random numbers";

// Each run is made when it is first needed, and kept.
class Measurement : public Evidence {
 public:
  // Runs eager. Throws UserError if the snippet is broken.
  Measurement(Target& target, Source source);

  // Eager's calls, or those that `expected()` states.
  const std::vector<CallRecord>& expected_calls() const {
    return stated_ ? *stated_ : eager_.calls;
  }
  const Run& eager() const { return eager_; }
  Run run(const Stage& stage);
  // Eager's value in float64, or null.
  const Array* wide_at(int call, const Json& path, const Array& eager);
  // Adds what a reproducer must know besides, and how an observation of Python differs.
  void complete(Divergence& divergence) const;

  bool is_stated() const override { return stated_.has_value(); }
  Spread spread_at(int call, const Json& path, const Array& eager) override;
  std::string doubt_about(const Divergence& divergence) override;
  Cause cause_of(const std::string& stage, int call, const Json& path, double distance) override;

  // Set while a run by a stage's shortcut is judged, so that `cause_of` takes the same way.
  AdapterOptions shortcut;

 private:
  using Calls = std::vector<CallRecord>;

  Run request(const Stage& stage, const Json& variation, Json* reply = nullptr);
  // Null if the snippet does not run so.
  const Calls* varied(const Stage& stage, const Json& variation);
  std::vector<const Calls*> rounded_runs();
  std::vector<const Calls*> arbitrary_runs();
  bool varies_at(int call, const Json& path, const Array& eager,
                 std::span<const Calls* const> runs);

  Target& target_;
  Source source_;
  Run eager_;
  std::optional<Calls> stated_;
  bool observes_python_ = false;
  Json circumstances_ = Json::object();
  std::map<std::string, std::optional<Calls>> varied_;
  // These are known once the varied runs are made.
  ProgramTraits traits_;
  bool draws_ = false;
  bool chooses_ = false;
  bool leaves_its_range_ = false;
  bool are_apart_ = false;
  std::string undefined_;
};

// Whether this observation of Python is an exception, or the class of one.
bool is_an_error(const Value& observation);

Evaluation measure(Target& target, Source source);

}  // namespace tensorsift
