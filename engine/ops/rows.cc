#include "engine/ops/rows.h"

namespace tensorsift::engine {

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
