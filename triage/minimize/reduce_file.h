// From a file that a user hands in to its smallest form.
#pragma once

#include "triage/minimize/reduce.h"

namespace tensorsift {

// The file diverges as given. Each of these fails in the same way; the smallest comes first, and
// the file itself last.
std::vector<Reduced> reduce_file(Target& target, const LoadedFile& file, const Failure& failure,
                                 Deadline deadline);

}  // namespace tensorsift
