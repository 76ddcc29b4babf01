// The connection to one Python worker process. targets/worker/README.md describes the messages.
#pragma once

#include <nlohmann/json.hpp>

#include "base/scratch.h"

namespace tensorsift {

// The worker died, outgrew its memory or did not answer in time, and is gone.
struct WorkerLost : std::runtime_error {
  WorkerLost(const std::string& cause, bool hung, std::string log, int64_t megabytes = 0)
      : std::runtime_error(cause), hung(hung), log(std::move(log)), megabytes(megabytes) {}

  // For the end of an error message: " (SIGSEGV)", and its last words.
  std::string explanation() const;

  bool hung;
  std::string log;    // The end of what it printed.
  int64_t megabytes;  // The limit, if it was killed for its memory.
};

class Worker {
 public:
  explicit Worker(Command command);
  // For a process that is not ours to end or to replace. Losing it throws FatalError.
  explicit Worker(int socket) : socket_(socket) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws UserError if the worker answers with an error, and FatalError if `cache` has no room for
  // its work. Calls `while_waiting` now and then.
  nlohmann::json request(const nlohmann::json& message, double timeout_seconds,
                         const CacheFolder& cache, const std::function<void()>& while_waiting);
  // False after a request that got no answer, or something else. An answer that came now would be
  // taken for that of the next request.
  bool is_in_step() const { return is_in_step_; }
  // If so, it waits for the request to fork again.
  bool has_lost_its_fork() const { return has_lost_its_fork_; }

 private:
  std::string exchange(std::string_view request, double timeout_seconds,
                       const std::function<void()>& while_waiting);
  [[noreturn]] void lose(std::optional<double> silent_seconds = std::nullopt);

  Path log_;
  int socket_ = -1;
  std::optional<Process> process_;
  bool is_in_step_ = true;
  bool has_lost_its_fork_ = false;
};

}  // namespace tensorsift
