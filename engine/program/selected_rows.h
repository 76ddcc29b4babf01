// SelectedRows: a tensor that is zero but for some rows, of which only those are held. It exists
// only inside programs, as a `Tensor` with the meta of the dense one and no storage.
#pragma once

#include "engine/program/definition.h"

namespace tensorsift::engine {

bool is_selected_rows(const Tensor& tensor);
bool has_selected_rows(Arguments arguments);
// Whether the operator's result is one, in a program.
bool gives_selected_rows(const Definition& definition, Arguments arguments);
Tensor selected_rows_placeholder(const Meta& meta);

// Tensors that share their rows get views of one storage, and all of them follow it from then on.
Tensor to_dense(const Tensor& selected_rows);

// The kernels of `selected_rows`, `share_data` and `add_n` for this layout.
Tensors select_rows(Arguments arguments, const Metas& results);
Tensors share_rows(Arguments arguments, const Metas& results);
Tensors add_rows(Arguments arguments, const Metas& results);

}  // namespace tensorsift::engine
