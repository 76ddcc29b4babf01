// What the judge asks of the measured oracle. Its answers cost further runs, so they are asked for
// only where a stage differs from eager.
#pragma once

#include "reference/judge/divergence.h"

namespace tensorsift {

// What rounding may leave where other steps than eager's cancel large terms.
struct Residue {
  double usual = 0;
  double greatest = 0;  // Up to this, it is rounding only if it goes away in float64.
};

// How far one array may lie from what eager gave.
struct Spread {
  // For each number, what is allowed besides eager's own. Both ends are NaN if nothing is.
  std::vector<double> low;
  std::vector<double> high;
  std::vector<bool> may_be_nan;
  // Of `distance_between`. Up to the first is rounding, and beyond the second nothing is.
  double usual_distance = kInfinity;
  double greatest_distance = kInfinity;
  Residue residue;
  // Numbers beyond this, such as those of a mask, would drown the others and do not count in it.
  double outsize = kInfinity;
  // Why so many numbers outside their bounds would prove nothing.
  std::string doubt;
  int64_t doubtful_numbers = 0;

  Interval allowed(const Array& eager, int64_t number) const;
};

// The root mean square of the differences, over the numbers that are finite in both compact arrays,
// and below `outsize` in the first.
double distance_between(const Array& a, const Array& b, double outsize = kInfinity);

class Evidence {
 public:
  enum class Cause : uint8_t { kRounding, kFault, kUnknown };

  virtual ~Evidence() = default;

  // Whether the calls are what the file's `expected()` says, which is only results and errors.
  virtual bool is_stated() const = 0;
  virtual Spread spread_at(int call, const nlohmann::json& path, const Array& eager) = 0;
  // Why a difference in structure proves nothing. Empty if it does.
  virtual std::string doubt_about(const Divergence& divergence) = 0;
  // Of a distance between the usual one and the greatest.
  virtual Cause cause_of(const std::string& stage, int call, const nlohmann::json& path,
                         double distance) = 0;
};

}  // namespace tensorsift
