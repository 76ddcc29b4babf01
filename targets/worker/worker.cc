#include "targets/worker/worker.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/text.h"
#include "base/user_error.h"
#include "targets/worker/replies.h"

namespace tensorsift {
namespace {

constexpr size_t kLogTail = 2000;
constexpr size_t kLongestLastWords = 300;
constexpr size_t kLargestAnswerMegabytes = 128;
constexpr int kPollMilliseconds = 100;
// Time for a worker that has closed its socket to end, and so tell how.
constexpr double kSecondsToEnd = 5;

// Most answers do not, and are spared a look at the disk.
bool may_tell_of_failure(std::string_view answer) {
  return answer.find(std::strerror(ENOSPC)) != std::string_view::npos ||
         answer.find("Error") != std::string_view::npos;
}

}  // namespace

std::string WorkerLost::explanation() const {
  // After a crash, Python's stack follows its last words, with the innermost frame first.
  const size_t frame = log.find("File \"", log.find("Fatal Python error"));
  std::string words = frame == std::string::npos ? last_line(log) : first_line(log.substr(frame));
  absl::StripAsciiWhitespace(&words);
  return std::string(" (") + what() + ")" + (words.empty() ? "" : ": ") +
         words.substr(0, kLongestLastWords);
}

Worker::Worker(Command command) : log_(command.log) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw FatalError(std::string("cannot connect to a worker: ") + std::strerror(errno));
  socket_ = ends[0];
  command.channel = ends[1];
  const absl::Cleanup close_theirs = [&ends] { close(ends[1]); };
  process_.emplace(command);
}

Worker::~Worker() { close(socket_); }

void Worker::lose(std::optional<double> silent_seconds) {
  if (!process_) throw FatalError("the calling process no longer answers");
  const bool has_ended = !silent_seconds && process_->wait_until(after_seconds(kSecondsToEnd));
  process_->kill();
  const std::string log = read_tail(log_, kLogTail);
  if (has_ended || process_->outgrown_megabytes() > 0)
    throw WorkerLost(process_->cause_of_end(), false, log, process_->outgrown_megabytes());
  throw WorkerLost(absl::StrFormat("no answer in %g s", silent_seconds.value_or(kSecondsToEnd)),
                   true, log);
}

std::string Worker::exchange(std::string_view request, double timeout_seconds,
                             const std::function<void()>& while_waiting) {
  const Deadline deadline = after_seconds(timeout_seconds);
  std::string answer;
  std::array<char, 1 << 16> buffer;
  while (answer.empty() || answer.back() != '\n') {
    if (stop_requested()) throw Interrupted{};
    pollfd waiting = {socket_, static_cast<short>(request.empty() ? POLLIN : POLLOUT), 0};
    if (poll(&waiting, 1, kPollMilliseconds) <= 0) {
      if (Clock::now() > deadline) lose(timeout_seconds);
      // A child of the worker may hold the socket open after the worker has died.
      if (process_ && process_->poll()) lose();
      if (while_waiting) while_waiting();
      continue;
    }
    const ssize_t count = request.empty() ? recv(socket_, buffer.data(), buffer.size(), 0)
                                          : send(socket_, request.data(), request.size(),
                                                 MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) lose();
    if (!request.empty()) {
      request.remove_prefix(count);
      continue;
    }
    answer.append(buffer.data(), count);
    if (answer[0] != '{')
      throw UserError("the worker's answer is malformed: something wrote to its descriptor 3");
    if (answer.size() > kLargestAnswerMegabytes << 20) {
      throw UserError(absl::StrFormat("the values of the case are larger than the limit of %d MB",
                                      kLargestAnswerMegabytes * 3 / 4));  // In base64.
    }
  }
  return answer;
}

nlohmann::json Worker::request(const nlohmann::json& message, double timeout_seconds,
                               const CacheFolder& cache,
                               const std::function<void()>& while_waiting) try {
  const std::string text =
      message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  is_in_step_ = false;
  const std::string answer = exchange(text, timeout_seconds, while_waiting);
  is_in_step_ = answer.find('\n') == answer.size() - 1;
  // Other answers quote the snippet, which may say anything.
  const nlohmann::json& op = message.at("op");
  const bool has_run = op == "run" || op == "measure" || op == "selfcheck" || op == "hello";
  if (has_run && may_tell_of_failure(answer)) cache.require_room(answer);
  nlohmann::json reply = parse_reply(answer);
  if (reply.contains("crashed")) {
    has_lost_its_fork_ = true;
    throw WorkerLost(describe_status(reply["crashed"]), false, read_tail(log_, kLogTail));
  }
  has_lost_its_fork_ = false;
  return reply;
} catch (const WorkerLost& loss) {
  cache.require_room(loss.log);
  throw;
}

}  // namespace tensorsift
