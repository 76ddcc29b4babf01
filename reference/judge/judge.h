// Compares what a stage did with what the reference allows.
#pragma once

#include <nlohmann/json.hpp>

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

// Whether a divergence of this kind costs the process that runs the case.
inline bool is_crash_or_hang(std::string_view kind) { return kind == "crash" || kind == "hang"; }

// One violated fact.
struct Divergence {
  // value, type, dtype, shape, alias, mutation, gradient, raises, missing-error, crash or hang.
  std::string kind;
  int call = 0;
  std::string expected;
  std::string actual;
  // For the kinds that are about an error or a signal.
  Error error;
  // What a reproducer needs to check it: the FACT of docs/protocol.md, less the fields above.
  nlohmann::json details = nlohmann::json::object();

  bool is_crash_or_hang() const { return tensorsift::is_crash_or_hang(kind); }
};

struct Judgement {
  std::optional<Divergence> divergence;
  // The first call that the eager stage cleanly refused. Later calls are not judged.
  std::optional<int> refused_call;
  int64_t elements = 0;
  int64_t unconstrained_elements = 0;
};

struct JudgeRules {
  const Dialect& dialect;
  Features features;  // Of the stage being judged.
};

// For the eager stage itself, pass its record as both `eager` and `actual`.
Judgement judge(const Evaluation& expected, const std::vector<CallRecord>& eager,
                const std::vector<CallRecord>& actual, const JudgeRules& rules);

// Whether `actual` has the structure of `expected`, and values that it allows.
bool is_allowed(const Value& expected, const Value& actual, const Dialect& dialect);

// That `call` raised `error` where it should have returned.
Divergence raises_divergence(int call, const Error& error);

}  // namespace tensorsift
