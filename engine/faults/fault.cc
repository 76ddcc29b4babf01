#include "engine/faults/fault.h"

#include <algorithm>
#include <string>
#include <vector>

#include "engine/core/error.h"
// The catalogue lists every fault, also those planted in code that only the Python module has.
#include "engine/faults/bindings.h"
#include "engine/faults/device.h"
#include "engine/faults/gradients.h"
#include "engine/faults/kernels.h"
#include "engine/faults/programs.h"
#include "engine/faults/promotion.h"
#include "engine/faults/sampling.h"
#include "engine/faults/tracer.h"

namespace tensorsift::engine {
namespace {

std::vector<const Fault*>& catalogue() {
  static std::vector<const Fault*> faults;
  return faults;
}

}  // namespace

Fault::Fault(const FaultInfo& info) : FaultInfo(info) {
  catalogue().insert(std::ranges::upper_bound(catalogue(), name, {}, &Fault::name), this);
}

std::span<const Fault* const> all_faults() { return catalogue(); }

void set_fault(std::string_view names) {
  std::vector<const Fault*> named;
  for (size_t start = 0; !names.empty() && start <= names.size();) {
    const std::string_view name = names.substr(start, names.find(',', start) - start);
    const auto found = std::ranges::find(catalogue(), name, &Fault::name);
    if (found == catalogue().end()) {
      fail(ErrorKind::kValue, "unknown fault '" + std::string(name) + "'");
    }
    named.push_back(*found);
    start += name.size() + 1;
  }
  for (const Fault* fault : catalogue()) fault->is_on_ = std::ranges::count(named, fault) > 0;
}

}  // namespace tensorsift::engine
