// The process groups of all our descendants, in memory that they share. The kernel ends a child
// with its parent, but not the compilers that the child has started: this does.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/files.h"

namespace tensorsift {

// Before a fork. Descendants whose parent has died become our children, so that their time counts.
void prepare_for_group();
// As fork(), with a child that leads a new group. Throws FatalError.
pid_t fork_group_leader();
// In the child of `parent`, which leads a group by now. No process of the group may have more than
// `megabytes` resident, unless that is zero.
void enrol_group(pid_t parent, const Path& log, int64_t megabytes);
// Kills and reaps what is left of a group whose leader has been reaped, and the groups that this
// leader started. Gives whether it had been killed for its memory.
bool end_group(pid_t leader);

// Cuts a long log down to its end.
void trim_log(const Path& log);

// A process that holds each group to its memory limit and trims its log, whatever this one is busy
// with. If this one is killed, it ends every group and removes `scratch`.
class Watchdog {
 public:
  explicit Watchdog(const Path& scratch);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  // Also ends descendants that have left their groups, as daemons do.
  ~Watchdog();

 private:
  // From before this program was executed, such as the `tee` of a shell's redirection.
  std::vector<pid_t> inherited_children_;
  pid_t pid_;
};

}  // namespace tensorsift
