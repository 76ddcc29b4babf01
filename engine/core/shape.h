#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <vector>

namespace tensorsift::engine {

// An integer for each dim. Like the engine's other short lists it is held inline: on small tensors,
// allocation would cost more than the kernels.
using Ints = absl::InlinedVector<int64_t, 4>;
using Shape = Ints;
using Strides = Ints;  // In elements.

// An extent that depends on data. Only placeholders and program types have one.
inline constexpr int64_t kUnknownExtent = -1;

// Rejects negative extents, and shapes so large that strides would overflow.
int64_t element_count(const Shape& shape);
Strides contiguous_strides(const Shape& shape);
Shape broadcast(const Shape& a, const Shape& b);
void check_broadcasts_to(const Shape& from, const Shape& to);

// Resolves a possibly negative dim. A 0-d tensor accepts 0 and -1.
size_t wrap_dim(int64_t dim, size_t rank);
// Which of `rank` dims are listed; listing one twice is an error.
std::vector<bool> dim_mask(const Ints& dims, size_t rank);

std::string format_shape(const Shape& shape);

}  // namespace tensorsift::engine
