// Batched matrix products of any dtype and strides, through tiles in shared memory.
#include "cuda/kernels/parameters.h"
#include "cuda/kernels/thread.h"

namespace tensorsift::cuda {
namespace {

struct Tiles {
  Number left[Multiply::kLargestTile][Multiply::kLargestTile];
  Number right[Multiply::kLargestTile][Multiply::kLargestTile];
};

TENSORSIFT_DEVICE void run(const Multiply& product) {
  Tiles& tiles = shared_memory<Tiles>();
  const int tile = product.tile;
  const int64_t across = (product.columns + tile - 1) / tile;
  const int64_t down = (product.rows + tile - 1) / tile;
  const int64_t batch = block_index() / (across * down);
  const int y = thread_index() / tile;
  const int x = thread_index() % tile;
  const int64_t row = block_index() / across % down * tile + y;
  const int64_t column = block_index() % across * tile + x;
  const bool has_row = row < product.rows;
  const bool has_column = column < product.columns;
  const DType dtype = product.left.dtype;
  Number total = zero_of(dtype);
  for (int64_t start = 0; start < product.depth; start += tile) {
    const int terms = lesser_of(int64_t{tile}, product.depth - start);
    if (has_row && x < terms) {
      tiles.left[y][x] =
          load(product.left, (batch * product.rows + row) * product.depth + start + x);
    }
    if (has_column && y < terms) {
      tiles.right[y][x] =
          load(product.right, (batch * product.depth + start + y) * product.columns + column);
    }
    barrier();
    for (int k = 0; has_row && has_column && k < terms; ++k) {
      total = plus(total, times(tiles.left[y][k], tiles.right[k][x], is_complex(dtype)));
    }
    barrier();
  }
  if (has_row && has_column) {
    store(product.output, (batch * product.rows + row) * product.columns + column, total);
  }
}

}  // namespace

TENSORSIFT_KERNEL(Multiply)

}  // namespace tensorsift::cuda
