// The connection to one Python worker process. docs/protocol.md describes the messages.
#pragma once

#include <nlohmann/json.hpp>

#include "targets/process.h"

namespace tensorsift {

// The worker died or did not answer in time, and is gone.
struct WorkerLost : std::runtime_error {
  WorkerLost(const std::string& cause, bool hung, std::string log)
      : std::runtime_error(cause), hung(hung), log(std::move(log)) {}
  bool hung;
  std::string log;  // The end of what it printed.
};

class Worker {
 public:
  explicit Worker(Command command);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws UserError if the worker answers with an error. Calls `while_waiting` now and then.
  nlohmann::json request(const nlohmann::json& message, double timeout_seconds,
                         const std::function<void()>& while_waiting = nullptr);

 private:
  [[noreturn]] void lose(bool hung);

  Path log_;
  int socket_ = -1;
  std::optional<Process> process_;
};

}  // namespace tensorsift
