// The families that make up the table of operators.
#include "engine/ops/family.h"

namespace tensorsift::engine {

std::span<const Operator> operators() {
  static const Table table = [] {
    Table rows;
    for (const auto add :
         {add_unary,     add_activations, add_binary,    add_division,    add_logic,
          add_selection, add_reductions,  add_along_dim, add_sorting,     add_matmul,
          add_windows,   add_losses,      add_views,     add_indexing,    add_gather_scatter,
          add_movement,  add_filling,     add_unique,    add_paddle_rows, add_gradient_operators}) {
      add(rows);
    }
    return rows;
  }();
  return table;
}

}  // namespace tensorsift::engine
