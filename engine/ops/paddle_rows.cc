// The operators whose translation is irregular. engine/ops/README.md gives their meaning.
#include "engine/ops/paddle/families.h"

namespace tensorsift::engine {

void add_paddle_rows(Table& table) {
  for (const auto add : {add_sampling, add_optimizers, add_p_norms, add_slices, add_summation}) {
    add(table);
  }
}

}  // namespace tensorsift::engine
