#pragma once

#include "engine/ops/family.h"

namespace tensorsift::engine {

// Derives a view from the layout of the first argument. It serves as the shape rule too.
using ViewRule = Layout (*)(Layout, Arguments);

// `parameters` are those after the tensor.
Operator view_row(std::string_view name, std::vector<Parameter> parameters, ViewRule rule);

void insert_dim(Layout& layout, size_t dim);
// Keeps one, possibly negative, position of `dim` and drops the dim.
void select_position(Layout& layout, size_t dim, int64_t position);

}  // namespace tensorsift::engine
