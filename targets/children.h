// The processes that this one has started, and theirs.
#pragma once

namespace tensorsift {

// Of this process, and of all children that have ended.
double cpu_seconds_so_far();

}  // namespace tensorsift
