#include "engine/core/faults.h"

#include <algorithm>
#include <optional>
#include <string>

#include "engine/core/error.h"

namespace tensorsift::engine {
namespace {

constexpr FaultInfo kFaults[] = {
    {Fault::kSizeAsMethod, "size-as-method", "the tracer takes the `size` property for a method",
     "PaddlePaddle/PaddleSOT#169"},
    {Fault::kNumpyScalarLeft, "numpy-scalar-left", "`np.float64 + tensor` gives an ndarray",
     "Oneflow-Inc/oneflow#8840"},
    {Fault::kNumpyScalarRight, "numpy-scalar-right", "`tensor + np.int64` raises",
     "Oneflow-Inc/oneflow#8840"},
    {Fault::kUniqueIgnoresIsSorted, "unique-ignores-is-sorted",
     "the translator always picks the sorted `unique` kernel", "PaddlePaddle/Paddle#58266"},
};

std::optional<Fault> active_fault;

}  // namespace

std::span<const FaultInfo> faults() { return kFaults; }

void set_fault(std::string_view name) {
  if (name.empty()) {
    active_fault.reset();
    return;
  }
  const auto* found = std::ranges::find(kFaults, name, &FaultInfo::name);
  if (found == std::end(kFaults)) {
    fail(ErrorKind::kValue, "unknown fault '" + std::string(name) + "'");
  }
  active_fault = found->fault;
}

bool is_on(Fault fault) { return active_fault == fault; }

}  // namespace tensorsift::engine
