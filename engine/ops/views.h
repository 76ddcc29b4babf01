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
// Makes `dim` count windows, and adds a last dim that runs along each.
void unfold_dim(Layout& layout, size_t dim, int64_t size, int64_t step);

// These check nothing.
Tensor slab(const Tensor& tensor, size_t dim, int64_t start, int64_t length);
// A view if the tensor is contiguous, otherwise a copy.
Tensor reshaped(const Tensor& tensor, const Shape& shape);

}  // namespace tensorsift::engine
