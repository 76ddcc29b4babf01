#include "properties/property.h"

namespace tensorsift {

std::vector<Property> sweep_properties() { return {}; }

}  // namespace tensorsift
