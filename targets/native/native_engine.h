// Runs op programs on the embedded engine, in this process.
#pragma once

#include <memory>

#include "reference/interpreter/evaluation.h"
#include "targets/printing/python_printer.h"

namespace tensorsift {

namespace native {
struct Session;
}

// One case, of which `is_program()` holds, to be run on several stages. They share its converted
// inputs and its recording. Where a stage gives bit for bit what the one before gave, its records
// hold the very same values.
class NativeProgram {
 public:
  // `program` must outlive this. Nothing is done until the first run.
  explicit NativeProgram(const Case& program);
  NativeProgram(NativeProgram&&) noexcept;
  NativeProgram& operator=(NativeProgram&&) noexcept;
  ~NativeProgram();

  // `stage` is "eager", "legacy" or "ir", perhaps with "@cuda".
  std::vector<CallRecord> run(std::string_view stage, Steps steps);

 private:
  const Case* program_;
  std::unique_ptr<native::Session> session_;
};

// The one run of a new `NativeProgram`.
std::vector<CallRecord> run_natively(const Case& program, std::string_view stage, Steps steps);

// The same for each of `programs`. On the GPU they share one upload, one download and one wait.
std::vector<std::vector<CallRecord>> run_batch_natively(std::span<const Case* const> programs,
                                                        std::string_view stage);

struct EngineGpu {
  std::string problem;  // Why it cannot be used. Empty if it can.
  std::string name;
  bool is_simulated = false;
};

// Does not start CUDA in this process.
EngineGpu engine_gpu();
// Does so now, which may take seconds. The process must not fork afterwards.
void start_engine_gpu();

struct GpuPlacement {
  std::string kind;  // "kernel", "composed", "view" or "cpu".
  std::string note;
};

// Nothing if the engine lacks the operator.
std::optional<GpuPlacement> engine_gpu_placement(const std::string& operator_name);

struct FaultDescription {
  std::string name;
  std::string description;
  std::string reported;
  std::string stage;  // The first that it makes diverge.
  std::string pass;   // Empty unless it lies in one.
  std::string needs;  // Empty for an easy fault.
  std::string device = "cpu";

  // As a finding names it: "engine:ir", or "engine:ir@cuda".
  std::string full_stage() const { return "engine:" + stage + (device == "cuda" ? "@cuda" : ""); }
};

std::vector<FaultDescription> engine_faults();
// Whether any of these faults, separated by commas, is on the GPU.
bool fault_needs_gpu(const std::string& names);
// Switches on a planted fault in this process; an empty name switches it off.
void set_engine_fault(const std::string& name);

}  // namespace tensorsift
