// Stands in for cuda/toolkit/ in a build without kernels for a GPU.
#ifndef TENSORSIFT_HAS_TOOLKIT

#include "cuda/runtime/runtime.h"

namespace tensorsift::cuda {

engine::CudaStatus gpu_status() {
  return {.problem = "built without the CUDA toolkit; configure it with -DTENSORSIFT_CUDA=ON"};
}

std::unique_ptr<Runtime> start_gpu() { end_with_cuda_error(gpu_status().problem); }

}  // namespace tensorsift::cuda

#endif
