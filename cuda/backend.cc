// Links the CUDA backend into the engine.
#include "cuda/ops/families.h"
#include "cuda/runtime/stream.h"
#include "engine/program/kernel_registry.h"

namespace tensorsift::cuda {
namespace {

class CudaBackend final : public engine::DeviceBackend {
 public:
  engine::CudaStatus status() override { return device_status(); }

  void add_kernels(engine::KernelRegistry& registry) override {
    for (const auto& [name, kernel] : device_kernels()) {
      registry.add(name, {.backend = engine::Backend::kCuda}, kernel.function);
    }
  }

  Placement placement(std::string_view name) override { return placement_of(name); }

  void send(std::span<const Tensor> tensors) override {
    for (const Tensor& tensor : tensors) stage(tensor);
  }

  void fetch(std::span<const Tensor> tensors) override {
    if (started_stream() == nullptr) return;
    for (const Tensor& tensor : tensors) {
      if (auto* buffer = static_cast<Buffer*>(tensor.storage().on_device())) buffer->request();
    }
    stream().fetch();
    for (const Tensor& tensor : tensors) tensor.storage().read();
  }

  engine::DeviceCounts counts() override {
    return started_stream() != nullptr ? started_stream()->counts() : engine::DeviceCounts{};
  }

  void run_fused(const engine::ir::Program& program, const engine::ir::Operation& fused,
                 std::vector<Argument>& values) override {
    cuda::run_fused(program, fused, values);
  }

  void assign(const Tensor& target, const Tensor& source) override { copy_into(target, source); }

  Tensor matrix_product(const Tensor& left, const Tensor& right, const engine::ProductSizes& sizes,
                        const Meta& result) override {
    return multiply(left, right, sizes, result);
  }

  Tensor numbered(const Shape& shape) override { return counted({DType::kFloat64, shape}, 1); }

  Tensor send_back(const Tensor& dy, const Tensor& sources, const Shape& shape,
                   bool accumulates) override {
    return scatter(zeros({dy.dtype(), shape}), sources, dy, 1, accumulates);
  }
};

CudaBackend backend;

}  // namespace

// The linker is told to want this symbol, which draws the file out of its library.
extern "C" const bool tensorsift_cuda_is_linked = (engine::link_device_backend(backend), true);

}  // namespace tensorsift::cuda
