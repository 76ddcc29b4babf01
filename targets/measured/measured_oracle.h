// The oracle for cases that the reference cannot interpret.
#pragma once

#include "reference/interpreter/oracle.h"
#include "targets/target.h"

namespace tensorsift {

// `on_value` gets the first value, in each call, of each expression in the body.
Oracle measured_oracle(Target& target);

}  // namespace tensorsift
