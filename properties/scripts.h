// Properties that the case language cannot state. Each writes small snippets that check
// themselves, from spellings in the dialect's `literals`.
#pragma once

#include "properties/property.h"

namespace tensorsift {

std::vector<Property> script_properties();

}  // namespace tensorsift
