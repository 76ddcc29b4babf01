// The process groups of all our descendants, in memory that they share. The kernel ends a child
// with its parent, but not the compilers that the child has started: this does.
#pragma once

#include <sys/types.h>

#include "targets/files.h"

namespace tensorsift {

// Before a fork. Descendants whose parent has died become our children, so that their time counts.
void prepare_for_group();
// In the child of `parent`, which leads a group by now.
void enrol_group(pid_t parent);
// Kills and reaps what is left of a group whose leader has been reaped, and the groups that this
// leader started.
void end_group(pid_t leader);

// A process that waits for this one to be killed, and then ends every group and removes `scratch`.
class Janitor {
 public:
  explicit Janitor(const Path& scratch);
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor();

 private:
  pid_t pid_;
};

}  // namespace tensorsift
