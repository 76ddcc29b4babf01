tensorsift_library(catalogue PUBLIC tensorsift_reference PRIVATE ${RE2_LIBRARY})
