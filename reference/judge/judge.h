// Compares what a stage did with what the reference allows.
#pragma once

#include "reference/judge/evidence.h"

namespace tensorsift {

// A difference that the measured oracle's experiments cannot settle.
struct Suspicion {
  Divergence difference;
  std::string doubt;
};

struct Judgement {
  std::optional<Divergence> divergence;
  std::optional<Suspicion> suspicion;  // The first.
  // The first call that the eager stage cleanly refused. Later calls are not judged.
  std::optional<int> refused_call;
  int64_t elements = 0;
  int64_t unconstrained_elements = 0;
};

// How a stage may differ from eager, by its adapter's word. targets/python/README.md describes
// these.
struct StageTerms {
  std::string name;
  bool is_pure = false;
  bool differentiates = true;
  std::map<std::string, std::string> converts;
  bool reimplements = false;
  bool shares_eagers_device = true;
};

struct JudgeRules {
  const Dialect& dialect;
  Features features;  // Of the stage being judged.
  const StageTerms* terms =
      nullptr;  // Needed with the measured oracle. Without them the reference alone decides.
};

// For the eager stage itself, pass its record as both `eager` and `actual`.
Judgement judge(const Evaluation& expected, const std::vector<CallRecord>& eager,
                const std::vector<CallRecord>& actual, const JudgeRules& rules);

// Whether `actual` has the structure of `expected`, and values that it allows.
bool is_allowed(const Value& expected, const Value& actual, const Dialect& dialect);

// Whether torch.testing.assert_close, with its default tolerances, would take `got` for some
// allowed value.
bool is_within_tolerance(Wide got, const Interval& allowed, DType dtype);

// That `call` raised `error` where it should have returned.
Divergence raises_divergence(int call, const Error& error);

}  // namespace tensorsift
