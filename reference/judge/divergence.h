// One fact that a stage has violated.
#pragma once

#include <nlohmann/json.hpp>

#include "base/enum_names.h"
#include "reference/interpreter/evaluation.h"

namespace tensorsift {

enum class DivergenceKind : uint8_t {
  kValue,
  kType,
  kDType,
  kShape,
  kAlias,
  kMutation,
  kGradient,
  kRaises,
  kMissingError,
  kCrash,
  kHang,
};

constexpr auto enum_names(DivergenceKind) {
  return std::array{"value",    "type",   "dtype",         "shape", "alias", "mutation",
                    "gradient", "raises", "missing-error", "crash", "hang"};
}

// These cost the process that runs the case.
inline bool is_crash_or_hang(DivergenceKind kind) {
  return kind == DivergenceKind::kCrash || kind == DivergenceKind::kHang;
}

inline bool is_about_an_error(DivergenceKind kind) {
  return kind == DivergenceKind::kRaises || kind == DivergenceKind::kMissingError;
}

// A result that is wrong in one of these ways goes on to fail in any other.
inline bool is_structural(DivergenceKind kind) {
  return kind == DivergenceKind::kType || kind == DivergenceKind::kDType ||
         kind == DivergenceKind::kShape;
}

// Among its details: how an observation of Python differs, such as "error text".
inline constexpr const char* kWayDetail = "way";

struct Divergence {
  DivergenceKind kind = DivergenceKind::kValue;
  int call = 0;
  std::string expected;
  std::string actual;
  // For the kinds that are about an error or a signal.
  Error error;
  // What a reproducer needs to check it: the FACT of targets/worker/README.md, less the fields
  // above.
  nlohmann::json details = nlohmann::json::object();
  // Whether every wrong element of the array is close, by `is_within_tolerance`.
  bool is_within_tolerance = false;
  // Whether each of them is a zero or an infinity of the wrong sign.
  bool is_only_in_signs = false;

  bool is_crash_or_hang() const { return tensorsift::is_crash_or_hang(kind); }
};

}  // namespace tensorsift
