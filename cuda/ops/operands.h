// Hands tensors to kernels. Make the views of a launch last, after any other launch or host read.
#pragma once

#include "cuda/kernels/view.h"
#include "engine/core/tensor.h"

namespace tensorsift::cuda {

// Copies the tensor to the device if need be. One element that is not there travels in the view.
View input(const engine::Tensor& tensor);
// Also marks the host's copy as outdated. What the kernel does not write keeps its value.
View output(const engine::Tensor& tensor);

// Copies it to the device with the next launch, unless it would travel in its view.
void stage(const engine::Tensor& tensor);

}  // namespace tensorsift::cuda
