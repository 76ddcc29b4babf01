#include "engine/ops/family.h"

namespace tensorsift::engine {

void add_gradient_operators(Table&) {}

}  // namespace tensorsift::engine
