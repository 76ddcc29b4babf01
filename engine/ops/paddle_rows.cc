#include "engine/ops/family.h"

namespace tensorsift::engine {

void add_paddle_rows(Table&) {}

}  // namespace tensorsift::engine
