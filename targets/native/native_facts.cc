// What the engine says of its GPU and its planted faults.
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "base/user_error.h"
#include "engine/api.h"
#include "engine/device.h"
#include "targets/native/native_engine.h"

namespace tensorsift {

EngineGpu engine_gpu() {
  const engine::CudaStatus& status = engine::cuda_status();
  return {status.problem, status.name, status.is_simulated};
}

void start_engine_gpu() {
  engine::set_backend(engine::Backend::kCuda);
  const std::array<engine::Argument, 1> arguments = {
      engine::Tensor::zeros(engine::DType::kFloat32, {2})};
  engine::fetch(engine::call("neg", arguments));
}

std::optional<GpuPlacement> engine_gpu_placement(const std::string& operator_name) {
  const engine::Operator* op = engine::try_find_operator(operator_name);
  // Some exist only in place.
  if (op == nullptr) op = engine::try_find_operator(operator_name + "_");
  if (op == nullptr) return std::nullopt;
  const engine::Placement placement = engine::cuda_placement(op->name);
  return GpuPlacement{std::string(to_string(placement.kind)), std::string(placement.note)};
}

std::vector<FaultDescription> engine_faults() {
  std::vector<FaultDescription> faults;
  for (const engine::Fault* fault : engine::all_faults()) {
    faults.push_back({std::string(fault->name), std::string(fault->description),
                      std::string(fault->reported), std::string(fault->stage),
                      std::string(fault->pass), std::string(fault->needs),
                      std::string(fault->device)});
  }
  return faults;
}

bool fault_needs_gpu(const std::string& names) {
  const std::set<std::string> listed = absl::StrSplit(names, ',');
  return std::ranges::any_of(engine_faults(), [&listed](const FaultDescription& fault) {
    return listed.contains(fault.name) && fault.device == "cuda";
  });
}

void set_engine_fault(const std::string& name) try {
  engine::set_fault(name);
} catch (const engine::Error& error) {
  throw UserError(error.what());
}

}  // namespace tensorsift
