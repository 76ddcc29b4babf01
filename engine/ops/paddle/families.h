// The families of `add_paddle_rows`, and what they share.
#pragma once

#include "engine/ops/family.h"

namespace tensorsift::engine {

void add_sampling(Table& table);
void add_optimizers(Table& table);
void add_p_norms(Table& table);
void add_slices(Table& table);
void add_summation(Table& table);

// A scalar argument that is not complex.
double attribute_at(Arguments arguments, size_t i);
void check_int32_or_int64(DType dtype);
void check_index_vector(const Tensor& index);
// The elements of `index`, each of which must be in [0, extent).
std::vector<int64_t> load_positions(const Tensor& index, int64_t extent);

// Each position in [0, extent), as often as `repeats`, a number or a vector, says.
std::vector<int64_t> repeated_positions(const Argument& repeats, int64_t extent);
// A copy of the slices of `x` along `dim` that `positions` lists.
Tensor take_slices(const Tensor& x, size_t dim, const std::vector<int64_t>& positions);
// Zeros of `shape`, with slice i of `source` along `dim` added to slice `positions[i]`.
std::vector<double> scatter_slices(const Tensor& source, size_t dim,
                                   const std::vector<int64_t>& positions, const Shape& shape);

}  // namespace tensorsift::engine
