// The oracle for cases that the reference cannot interpret.
#pragma once

#include "reference/interpreter/oracle.h"
#include "targets/target.h"

namespace tensorsift {

// `on_value` gets the first value, in each call, of each expression in the body.
Oracle measured_oracle(Target& target);

// The one for the language that the case is written in.
Oracle oracle_for(Target& target, const Case& test_case);

}  // namespace tensorsift
