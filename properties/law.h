// A property that RapidCheck checks on drawn cases. Each case is judged by the reference.
#pragma once

#include "properties/drawing.h"
#include "properties/property.h"

namespace tensorsift {

// The stages of which a law speaks.
enum class Reach : uint8_t {
  kEveryStage,
  kCompilers,
  kTracers,     // Compilers that take Python.
  kExecutors,   // Compilers that take op programs alone, and are fed their inputs.
  kTranslators  // Those that translate a legacy program.
};

// Other ways to write or call a case.
using Twins = std::function<std::vector<Case>(const Case&, const Dialect&)>;

// When a divergence among a case and its twins is the law's to answer for.
enum class Blame : uint8_t {
  kIfAnotherIsRight,  // They compute the same, so only the way of writing it is at fault.
  kIfTwinsAreRight,   // The twins are the parts of the case.
  kAlways,
};

struct Law {
  std::string name;
  std::string statement;
  Reach reach = Reach::kEveryStage;
  std::vector<Feature> needs;
  int runs = 0;  // On a target that compiles quickly or not at all.
  Draw draw;
  Twins twins;  // If set, the law applies only to a case that has some.
  Blame blame = Blame::kIfAnotherIsRight;
  std::vector<DivergenceKind> kinds;  // Of the divergences that break it. Empty for all.
};

Outcome check_law(const Law& law, const CheckContext& context);

// laws/: each file gives its own.
std::vector<Law> operator_laws();
std::vector<Law> invariance_laws();
std::vector<Law> python_laws();
std::vector<Law> program_laws();

}  // namespace tensorsift
