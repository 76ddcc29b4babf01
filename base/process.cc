#include "base/process.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/process_groups.h"

namespace tensorsift {
namespace {

constexpr int kChannelDescriptor = 3;

volatile std::sig_atomic_t stop_signal = 0;

int execute(const Command& command) {
  if (command.channel >= 0) {
    dup2(command.channel, kChannelDescriptor);
    fcntl(kChannelDescriptor, F_SETFD, 0);
  }
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& argument : command.arguments)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  dprintf(STDERR_FILENO, "cannot run %s: %s\n", arguments[0], std::strerror(errno));
  return 127;
}

}  // namespace

Deadline after_seconds(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void catch_stop_signals() {
  const auto note = [](int) { stop_signal = 1; };
  for (int number : {SIGINT, SIGTERM}) std::signal(number, note);
  // Under nohup, a closed terminal is no request to stop.
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

bool stop_requested() { return stop_signal != 0; }

std::vector<int> usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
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

Process::Process(const Command& command)
    : Process(command.log, [&command] { return execute(command); }, command.megabytes) {}

Process::Process(const Path& log, const std::function<int()>& body, int64_t megabytes)
    : log_(log), megabytes_(megabytes) {
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
  if (output < 0) throw FatalError("write", log, errno);
  const absl::Cleanup close_ours = [output] { close(output); };
  std::fflush(nullptr);
  prepare_for_group();
  const pid_t parent = getpid();
  pid_ = fork_group_leader();
  if (pid_ > 0) return;
  enrol_group(parent, log, megabytes);
  // Crashes are routine here, and a framework's core file takes gigabytes.
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  // An exception must not unwind the parent's frames in this copy: they own its files.
  [&body]() noexcept { _exit(body()); }();
}

void Process::note_end(int status) {
  status_ = status;
  has_outgrown_ = end_group(pid_);
  trim_log(log_);
}

std::optional<int> Process::poll() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) note_end(status);
  return status_;
}

std::optional<int> Process::wait_until(Deadline deadline) {
  while (!poll() && Clock::now() < deadline) {
    if (stop_requested()) throw Interrupted{};
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return status_;
}

void Process::kill() {
  if (status_) return;
  ::kill(-pid_, SIGKILL);
  int status = 0;
  waitpid(pid_, &status, 0);
  note_end(status);
}

std::string Process::cause_of_end() const {
  return has_outgrown_ ? "memory use above " + std::to_string(megabytes_) + " MB"
                       : describe_status(*status_);
}

std::string describe_status(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return "exit status " + std::to_string(WEXITSTATUS(wait_status));
  // Linux's, from 1 on. glibc names them only from 2.32 on.
  constexpr std::array kNames{"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                              "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                              "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                              "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  const int signal = WTERMSIG(wait_status);
  return signal <= kNames.size() ? std::string("SIG") + kNames[signal - 1]
                                 : "signal " + std::to_string(signal);
}

}  // namespace tensorsift
