// Child processes that never outlive us, and the user's request to stop.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace tensorsift {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

Deadline after_seconds(double seconds);
double seconds_since(Clock::time_point start);

// Thrown by any wait for a child once SIGINT or SIGTERM has come.
struct Interrupted {};
void catch_stop_signals();
bool stop_requested();

// The numbers of the cores that this process may run on.
std::vector<int> usable_cores();
// Of this process, and of all children that have ended.
double cpu_seconds_so_far();

struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // Added to ours.
  Path log;                                        // Gets standard output and error.
  int channel = -1;                                // Becomes its descriptor 3.
  int64_t megabytes = 0;  // The resident memory that it, or any process that it starts, may have.
};

// A child in a process group of its own, so that Ctrl-C reaches us alone, and ending it also ends
// the compilers that it started. A Watchdog bounds its log, and its memory unless the limit is
// zero.
class Process {
 public:
  explicit Process(const Command& command);
  // Runs `body` in a copy of this process, which exits with what it returns.
  Process(const Path& log, const std::function<int()>& body, int64_t megabytes = 0);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { kill(); }

  // The wait status, once it has ended.
  std::optional<int> poll();
  std::optional<int> wait_until(Deadline deadline);
  void kill();

  // Both are for one that has ended: its memory limit if it was killed for that, else zero; and
  // "SIGSEGV", "exit status 3" or "memory use above 6144 MB".
  int64_t outgrown_megabytes() const { return has_outgrown_ ? megabytes_ : 0; }
  std::string cause_of_end() const;

 private:
  void note_end(int status);

  Path log_;
  int64_t megabytes_;
  bool has_outgrown_ = false;
  pid_t pid_;
  std::optional<int> status_;
};

// "SIGSEGV", or "exit status 3".
std::string describe_status(int wait_status);

}  // namespace tensorsift
