#include "properties/property.h"

namespace tensorsift {

std::vector<Property> device_properties() { return {}; }

}  // namespace tensorsift
