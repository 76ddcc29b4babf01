// Runs op programs on the embedded engine, in this process.
#pragma once

#include "reference/evaluation.h"
#include "targets/python_printer.h"

namespace tensorsift {

// `stage` is "eager", "legacy" or "ir", and `program.is_program()` holds.
std::vector<CallRecord> run_natively(const Case& program, std::string_view stage, Steps steps);

struct FaultDescription {
  std::string name;
  std::string description;
  std::string reported;
};

std::vector<FaultDescription> engine_faults();
// Switches on a planted fault in this process; an empty name switches it off.
void set_engine_fault(const std::string& name);

}  // namespace tensorsift
