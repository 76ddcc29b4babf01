// Finds out whether a GPU can be used, without starting CUDA in a process that may yet fork.
#ifdef TENSORSIFT_HAS_TOOLKIT

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <string>

#include "cuda/runtime/runtime.h"

namespace tensorsift::cuda {
namespace {

constexpr unsigned kPatienceSeconds = 60;

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

engine::CudaStatus ask_driver() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  cudaDeviceProp device{};
  const cudaError_t error = cudaGetDeviceProperties(&device, 0);
  if (error == cudaErrorInsufficientDriver) {
    if (driver == 0) return {.problem = "no NVIDIA driver is installed"};
    return {.problem = "the driver is for CUDA " + version_text(driver) +
                       ", and this build needs " + std::to_string(CUDART_VERSION / 1000) +
                       (CUDART_VERSION / 1000 == 13 ? ", which is driver 580 or later" : "")};
  }
  if (error != cudaSuccess) return {.problem = cudaGetErrorString(error)};
  const int architecture = device.major * 10 + device.minor;
  if (architecture < TENSORSIFT_CUDA_OLDEST) {
    return {.problem = std::string(device.name) + " is older than the sm_" +
                       std::to_string(TENSORSIFT_CUDA_OLDEST) +
                       " of this build; configure it with -DTENSORSIFT_CUDA_ARCHITECTURE=" +
                       std::to_string(architecture)};
  }
  const bool has_machine_code = device.major == TENSORSIFT_CUDA_ARCHITECTURE / 10 &&
                                architecture >= TENSORSIFT_CUDA_ARCHITECTURE;
  if (!has_machine_code && driver < CUDART_VERSION) {
    return {.problem = "the driver is for CUDA " + version_text(driver) +
                       ", and cannot compile the PTX of " + version_text(CUDART_VERSION) + " for " +
                       device.name +
                       "; update it, or configure with -DTENSORSIFT_CUDA_ARCHITECTURE=" +
                       std::to_string(architecture)};
  }
  return {.name = std::string(device.name) + ", CUDA " + version_text(driver)};
}

// As by another library in this process. Asking does not start it.
bool is_driver_started() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  const auto count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int count = 0;
  return count_devices != nullptr && count_devices(&count) == 0;
}

// The answer is a sign and then a name or a problem, in one write, which a pipe does not split.
[[noreturn]] void answer(int pipe) {
  signal(SIGALRM, SIG_DFL);
  alarm(kPatienceSeconds);
  const engine::CudaStatus status = ask_driver();
  const std::string text = status.problem.empty() ? "+" + status.name : "-" + status.problem;
  _exit(::write(pipe, text.data(), text.size()) < 0 ? 1 : 0);
}

}  // namespace

engine::CudaStatus gpu_status() {
  if (is_driver_started()) return ask_driver();  // A child could not.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {.problem = std::strerror(errno)};
  const pid_t child = fork();
  if (child == 0) answer(ends[1]);
  close(ends[1]);
  std::array<char, 1024> text{};
  const ssize_t size = TEMP_FAILURE_RETRY(::read(ends[0], text.data(), text.size()));
  close(ends[0]);
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  if (size <= 0) return {.problem = "the NVIDIA driver did not answer"};
  const std::string rest(text.data() + 1, size - 1);
  return text[0] == '+' ? engine::CudaStatus{.name = rest} : engine::CudaStatus{.problem = rest};
}

}  // namespace tensorsift::cuda

#endif
