#include "engine/bindings/device.h"

#include "engine/device.h"
#include "engine/ops/operator.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

void set_device(const std::string& name) {
  if (name != "cpu" && name != "cuda") fail(ErrorKind::kValue, "device must be 'cpu' or 'cuda'");
  // A program would not switch again when it is run.
  if (Recorder::active() != nullptr) fail_needs_data("the choice of device");
  set_backend(name == "cuda" ? Backend::kCuda : Backend::kCpu);
}

py::dict counts_by_name() {
  const DeviceCounts counts = device_counts();
  return py::dict(py::arg("launches") = counts.launches, py::arg("uploads") = counts.uploads,
                  py::arg("downloads") = counts.downloads, py::arg("syncs") = counts.syncs);
}

}  // namespace

void bind_device(py::module_& module) {
  module.def("set_device", set_device, py::arg("device"));
  module.def("get_device", [] { return current_backend() == Backend::kCuda ? "cuda" : "cpu"; });
  module.def("cuda_problem", [] { return cuda_status().problem; });
  module.def("cuda_name", [] { return cuda_status().name; });
  module.def(
      "cuda_placement",
      [](const std::string& name) {
        return to_string(cuda_placement(find_operator(name).name).kind);
      },
      py::arg("operator"));
  module.def("synchronize", [] { fetch({}); });
  module.def("device_counts", counts_by_name);
}

}  // namespace tensorsift::engine
