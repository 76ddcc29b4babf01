// Child processes that never outlive us, and the user's request to stop.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "targets/files.h"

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

struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // Added to ours.
  Path log;                                        // Gets standard output and error.
  int channel = -1;                                // Becomes its descriptor 3.
};

// A child in a process group of its own, so that Ctrl-C reaches us alone, and ending it also ends
// the compilers that it started.
class Process {
 public:
  explicit Process(const Command& command);
  // Runs `body` in a copy of this process, which exits with what it returns.
  Process(const Path& log, const std::function<int()>& body);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { kill(); }

  // The wait status, once it has ended.
  std::optional<int> poll();
  std::optional<int> wait_until(Deadline deadline);
  void kill();

 private:
  pid_t pid_;
  std::optional<int> status_;
};

// "SIGSEGV", or "exit status 3".
std::string describe_status(int wait_status);

}  // namespace tensorsift
