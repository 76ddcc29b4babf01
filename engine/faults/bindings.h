// Faults in how Python reaches the operators.
#pragma once

#include "engine/faults/fault.h"

namespace tensorsift::engine::faults {

inline const Fault kNumpyScalarLeft{{.name = "numpy-scalar-left",
                                     .description = "`np.float64 + tensor` gives an ndarray",
                                     .reported = "Oneflow-Inc/oneflow#8840",
                                     .stage = "eager"}};

inline const Fault kNumpyScalarRight{{.name = "numpy-scalar-right",
                                      .description = "`tensor + np.int64` raises",
                                      .reported = "Oneflow-Inc/oneflow#8840",
                                      .stage = "eager"}};

inline const Fault kNdarrayLeft{
    {.name = "ndarray-left",
     .description = "`ndarray + tensor` gives an ndarray instead of raising",
     .reported = "Oneflow-Inc/oneflow#8840",
     .stage = "eager"}};

inline const Fault kNumpyBoolAsFloat{
    {.name = "numpy-bool-as-float",
     .description = "`np.bool_` counts as a float, so an integer tensor plus `np.True_` is float32",
     .reported = "no single report; NumPy scalars, as in corpus/torch",
     .stage = "eager"}};

inline const Fault kNumpyComplex64AsFloat{
    {.name = "numpy-complex64-as-float",
     .description = "an `np.complex64` operand loses its imaginary part",
     .reported = "pytorch/pytorch#43579",
     .stage = "eager"}};

}  // namespace tensorsift::engine::faults
