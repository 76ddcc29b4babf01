// The processes that this one has started, and theirs.
#pragma once

namespace tensorsift {

// The workers of a child that has ended become our children, so that their time can be counted.
void adopt_orphans();
void reap_orphans();
// Of this process, and of all children that have been reaped.
double cpu_seconds_so_far();

}  // namespace tensorsift
