#include "targets/process_groups.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "reference/errors.h"
#include "targets/shared_memory.h"

namespace tensorsift {
namespace {

// Aligned so that one instruction replaces both numbers.
struct alignas(2 * sizeof(pid_t)) Group {
  pid_t leader = 0;  // Zero in a free place.
  pid_t parent = 0;
};

// Four for each of the most jobs that there can be.
using Table = std::array<std::atomic<Group>, 4096>;

Table& groups() {
  static Table& table = create_shared<Table>();
  return table;
}

void reap_all(pid_t which) {
  while (waitpid(which, nullptr, 0) > 0 || errno == EINTR) {
  }
}

[[noreturn]] void clean_up_after(pid_t parent, const Path& scratch) {
  // Whoever reads our output waits until nobody has it open.
  for (int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(descriptor);
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGUSR1);
  for (int received = 0; getppid() == parent;) sigwait(&signals, &received);
  // What is dying may yet enrol a group, or write a file.
  for (int round = 0; round < 3; ++round) {
    for (std::atomic<Group>& place : groups()) {
      if (const pid_t leader = place.exchange({}).leader; leader != 0) kill(-leader, SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::error_code ignored;
    std::filesystem::remove_all(scratch, ignored);
  }
  _exit(0);
}

}  // namespace

void prepare_for_group() {
  groups();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void enrol_group(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (std::atomic<Group>& place : groups()) {
    Group vacant;
    if (place.compare_exchange_strong(vacant, {getpid(), parent})) return;
  }
}

void end_group(pid_t leader) {
  kill(-leader, SIGKILL);
  reap_all(-leader);
  for (std::atomic<Group>& place : groups()) {
    const Group group = place.load();
    if (group.leader == leader) place.store({});
    if (group.parent == leader) end_group(group.leader);
  }
}

Janitor::Janitor(const Path& scratch) {
  groups();
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw UserError(std::string("cannot start a process: ") + std::strerror(errno));
  // It must outlive a signal to our whole group.
  setpgid(pid_, pid_);
  if (pid_ == 0) clean_up_after(parent, scratch);
}

Janitor::~Janitor() {
  kill(pid_, SIGKILL);
  reap_all(pid_);
}

}  // namespace tensorsift
