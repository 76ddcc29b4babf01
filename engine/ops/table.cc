// The families that make up the table of operators.
#include "engine/ops/family.h"

namespace tensorsift::engine {

std::span<const Operator> operators() {
  static const Table table = [] {
    Table rows;
    for (const auto add : {add_unary, add_binary, add_selection, add_reductions, add_along_dim,
                           add_matmul, add_views, add_indexing, add_movement, add_unique,
                           add_paddle_rows, add_gradient_operators}) {
      add(rows);
    }
    return rows;
  }();
  return table;
}

}  // namespace tensorsift::engine
