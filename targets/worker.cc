#include "targets/worker.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "reference/errors.h"
#include "targets/replies.h"

namespace tensorsift {
namespace {

constexpr size_t kLogTail = 2000;
constexpr uintmax_t kLargestLog = 1 << 20;
constexpr int kPollMilliseconds = 100;

}  // namespace

Worker::Worker(Command command) : log_(command.log) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw UserError(std::string("cannot connect to a worker: ") + std::strerror(errno));
  }
  socket_ = ends[0];
  command.channel = ends[1];
  process_.emplace(command);
  close(ends[1]);
}

Worker::~Worker() { close(socket_); }

void Worker::lose(bool hung) {
  const std::optional<int> status = hung ? std::nullopt : process_->wait_until(after_seconds(5));
  process_->kill();
  const std::string log = read_file(log_);
  throw WorkerLost(status ? describe_status(*status) : "no answer", !status,
                   log.substr(log.size() - std::min(log.size(), kLogTail)));
}

nlohmann::json Worker::request(const nlohmann::json& message, double timeout_seconds,
                               const std::function<void()>& while_waiting) {
  const Deadline deadline = after_seconds(timeout_seconds);
  const std::string text =
      message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  std::string_view unsent = text;
  std::string answer;
  std::array<char, 1 << 16> buffer;
  while (answer.empty() || answer.back() != '\n') {
    if (stop_requested()) throw Interrupted{};
    pollfd waiting = {socket_, static_cast<short>(unsent.empty() ? POLLIN : POLLOUT), 0};
    if (poll(&waiting, 1, kPollMilliseconds) <= 0) {
      if (Clock::now() > deadline) lose(true);
      // A child of the worker may hold the socket open after the worker has died.
      if (process_->poll()) lose(false);
      if (while_waiting) while_waiting();
      std::error_code ignored;
      if (std::filesystem::file_size(log_, ignored) > kLargestLog)
        std::filesystem::resize_file(log_, 0, ignored);
      continue;
    }
    const ssize_t count =
        unsent.empty() ? recv(socket_, buffer.data(), buffer.size(), 0)
                       : send(socket_, unsent.data(), unsent.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) lose(false);
    if (unsent.empty()) {
      answer.append(buffer.data(), count);
    } else {
      unsent.remove_prefix(count);
    }
  }
  return parse_reply(answer);
}

}  // namespace tensorsift
