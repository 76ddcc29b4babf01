// Runs op programs on the embedded engine, in this process.
#pragma once

#include "reference/evaluation.h"
#include "targets/python_printer.h"

namespace tensorsift {

// `stage` is "eager", "legacy" or "ir", and `program.is_program()` holds. The "ir" stage runs only
// the first `passes` of `engine_pass_names()`, if that is given.
std::vector<CallRecord> run_natively(const Case& program, std::string_view stage, Steps steps,
                                     std::optional<size_t> passes = {});

std::vector<std::string> engine_pass_names();

struct FaultDescription {
  std::string name;
  std::string description;
  std::string reported;
  std::string stage;  // The first that it makes diverge.
  std::string pass;   // Empty unless it lies in one.
  std::string needs;  // Empty for an easy fault.
  std::string device = "cpu";
};

std::vector<FaultDescription> engine_faults();
bool fault_needs_gpu(const std::string& name);
// Switches on a planted fault in this process; an empty name switches it off.
void set_engine_fault(const std::string& name);

}  // namespace tensorsift
