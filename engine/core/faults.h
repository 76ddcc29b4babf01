// Real defects of real frameworks, planted so that the fuzzer can be measured against them.
#pragma once

#include <span>
#include <string_view>

namespace tensorsift::engine {

enum class Fault { kSizeAsMethod, kNumpyScalarLeft, kNumpyScalarRight, kUniqueIgnoresIsSorted };

struct FaultInfo {
  Fault fault;
  std::string_view name;
  std::string_view description;
  std::string_view reported;
};

std::span<const FaultInfo> faults();

// Switches one fault on for the whole process, or none if `name` is empty. An unknown name throws.
void set_fault(std::string_view name);

bool is_on(Fault fault);

}  // namespace tensorsift::engine
