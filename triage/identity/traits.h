// The traits of a failing case.
#pragma once

#include "triage/identity/conditions.h"
#include "triage/minimize/operand_edits.h"

namespace tensorsift {

// By Container.
inline constexpr std::array kTypeProperties = {"dtype", "ndarray", "NumPy scalar", "Python scalar"};
inline constexpr const char* kLayoutProperty = "layout";
inline constexpr const char* kMixedDTypes = "mixed dtypes";
inline constexpr const char* kSeveralOperators = "several operators";
inline constexpr const char* kRepeatedExpression = "repeated expression";
inline constexpr const char* kWrite = "write to a tensor";
inline constexpr const char* kReassignment = "Python: reassignment";
// Of a case with a graph break, which must then keep a callee that waits for its arguments.
inline constexpr const char* kNestedCall = "Python: nested call";
// Of an operator that is given another value than its default.
inline constexpr const char* kArgumentProperty = "argument";

Traits traits_of(const Case& test_case, const Divergence& divergence, const Dialect& dialect);
// Those of its values alone, which need no evaluation.
Traits value_traits_of(const Case& test_case);
// Of its arguments. Earlier releases did not minimize the constants in the code.
Traits extreme_values_of(const Case& test_case);

// Of a local variable.
bool has_a_reassignment(const Case& test_case);
// Whether `argument` runs code while `call` waits for it.
bool is_nested_in(const Node& call, const Node& argument);
bool has_a_nested_call(const Case& test_case);
std::vector<OperandType> tensor_types(const Case& test_case);
// "dtype: float32" for a tensor, "NumPy scalar: int64", and so on.
Condition trait_of(OperandType type);
// The dtypes other than its own that such an operand may have, the most alike first.
std::vector<DType> other_dtypes(OperandType type, const Dialect& dialect);

}  // namespace tensorsift
