#include "targets/children.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <thread>

#include "targets/process.h"

namespace tensorsift {

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void reap_orphans() {
  // A child that we did not start, such as the shell's `tee`, must not keep us waiting.
  for (const Deadline limit = after_seconds(0.5);
       Clock::now() < limit && waitpid(-1, nullptr, WNOHANG) >= 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

double cpu_seconds_so_far() {
  double total = 0;
  for (int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      total += time.tv_sec + time.tv_usec * 1e-6;
  }
  return total;
}

}  // namespace tensorsift
