#include "properties/property.h"

#include <algorithm>

#include "properties/law.h"
#include "properties/scripts.h"

namespace tensorsift {

std::vector<Property> all_properties() {
  // The sweeps take longest, so they start first.
  std::vector<Property> all = sweep_properties();
  std::ranges::move(device_properties(), std::back_inserter(all));
  for (const auto laws : {operator_laws, invariance_laws, python_laws, program_laws}) {
    for (const Law& law : laws())
      all.push_back({law.name, law.statement, std::bind_front(check_law, law)});
  }
  std::ranges::move(script_properties(), std::back_inserter(all));
  return all;
}

}  // namespace tensorsift
