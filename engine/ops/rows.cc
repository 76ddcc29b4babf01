#include "engine/ops/rows.h"

namespace tensorsift::engine {

std::vector<bool> named_dims(const Tensor& x, const Argument& dims) {
  if (const auto* dim = std::get_if<int64_t>(&dims)) return dim_mask({*dim}, x.rank());
  const auto* list = std::get_if<Ints>(&dims);
  if (list == nullptr || list->empty()) return std::vector<bool>(x.rank(), true);
  return dim_mask(*list, x.rank());
}

Rows::Rows(const Tensor& tensor, const std::vector<bool>& chosen_dims) {
  Layout layout{.offset = tensor.offset()};
  for (const bool chosen : {false, true}) {
    for (size_t dim = 0; dim < tensor.rank(); ++dim) {
      if (chosen_dims[dim] != chosen) continue;
      layout.shape.push_back(tensor.shape()[dim]);
      layout.strides.push_back(tensor.strides()[dim]);
      (chosen ? length : count) *= tensor.shape()[dim];
    }
  }
  view = tensor.view(std::move(layout));
}

}  // namespace tensorsift::engine
