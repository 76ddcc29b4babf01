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

}  // namespace tensorsift::engine::faults
