// Defects of the kinds that real frameworks have had, planted so that the fuzzer can be measured.
#pragma once

#include <span>
#include <string_view>

namespace tensorsift::engine {

struct FaultInfo {
  std::string_view name;
  std::string_view description;
  std::string_view reported;  // Where this defect, or its like, was seen in a real framework.
  std::string_view stage;     // The first that it makes diverge.
  std::string_view pass;      // Of the `ir` stage, if it lies in one.
  // What beyond one operator on plain values it takes to show it. Empty for an easy fault.
  std::string_view needs;
  std::string_view device = "cpu";  // "cuda" if it shows only under that backend.
};

// Defining one, in a header of this folder, adds it to the catalogue.
class Fault : public FaultInfo {
 public:
  explicit Fault(const FaultInfo& info);
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;

  bool is_on() const { return is_on_; }

 private:
  friend void set_fault(std::string_view names);
  mutable bool is_on_ = false;
};

// By name.
std::span<const Fault* const> all_faults();

// Switches on, for the whole process, just the faults that `names` lists between commas. An unknown
// name throws, and changes nothing.
void set_fault(std::string_view names);

}  // namespace tensorsift::engine
