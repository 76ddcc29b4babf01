#include "targets/children.h"

#include <sys/resource.h>

#include <initializer_list>

namespace tensorsift {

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
