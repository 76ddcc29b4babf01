#include "base/process_groups.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "base/shared_memory.h"

namespace tensorsift {
namespace {

// Four for each of the most jobs that there can be.
constexpr size_t kMostGroups = 4096;
constexpr uintmax_t kLargestLog = 1 << 20;
constexpr size_t kKeptOfLog = 1 << 16;
// A process can fill about 100 MB in this time.
constexpr timespec kBetweenRounds = {.tv_nsec = 25'000'000};
// Finding a leader's descendants costs more, and compilers grow slowly.
constexpr int kRoundsBetweenSearches = 8;

// Aligned so that one instruction replaces both numbers.
struct alignas(2 * sizeof(pid_t)) Group {
  pid_t leader = 0;  // Zero in a free place.
  pid_t parent = 0;
};

struct Watch {
  std::atomic<bool> is_on;  // Set once the limit and the log are.
  std::atomic<bool> has_outgrown;
  int64_t megabytes;
};

// Three arrays by one index, so that the pages of unused logs are never touched.
struct Table {
  std::array<std::atomic<Group>, kMostGroups> groups;
  std::array<Watch, kMostGroups> watches;
  std::array<std::array<char, PATH_MAX>, kMostGroups> logs;
};

Table& table() {
  static Table& shared = create_shared<Table>();
  return shared;
}

void reap_all(pid_t which) {
  while (waitpid(which, nullptr, 0) > 0 || errno == EINTR) {
  }
}

Path about(pid_t process) { return Path("/proc") / std::to_string(process); }

std::vector<pid_t> children_of(pid_t process) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(about(process) / "task", gone), end;
       thread != end; thread.increment(gone)) {
    std::ifstream list(thread->path() / "children");
    for (pid_t child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

int64_t resident_megabytes(pid_t process) {
  int64_t size = 0;
  int64_t pages = 0;
  std::ifstream(about(process) / "statm") >> size >> pages;
  return pages * getpagesize() >> 20;
}

// The largest and not the sum, as a child that has yet to exec counts its parent's pages too.
int64_t largest_in_group(pid_t process, pid_t leader) {
  int64_t largest = resident_megabytes(process);
  for (pid_t child : children_of(process)) {
    if (getpgid(child) == leader) largest = std::max(largest, largest_in_group(child, leader));
  }
  return largest;
}

void make_round(bool with_descendants) {
  for (size_t i = 0; i < kMostGroups; ++i) {
    Watch& watch = table().watches[i];
    const pid_t leader = watch.is_on ? table().groups[i].load().leader : 0;
    if (leader == 0) continue;
    trim_log(table().logs[i].data());
    const int64_t limit = watch.megabytes;
    if (limit == 0 ||
        (with_descendants ? largest_in_group(leader, leader) : resident_megabytes(leader)) <= limit)
      continue;
    watch.has_outgrown = true;
    kill(-leader, SIGKILL);
  }
}

void clean_up(const Path& scratch) {
  // What is dying may yet enrol a group, or write a file.
  for (int round = 0; round < 3; ++round) {
    for (std::atomic<Group>& place : table().groups) {
      if (const pid_t leader = place.exchange({}).leader; leader != 0) kill(-leader, SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::error_code ignored;
    std::filesystem::remove_all(scratch, ignored);
  }
}

[[noreturn]] void serve(pid_t parent, const Path& scratch) noexcept {
  // Whoever reads our output waits until nobody has it open.
  for (int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(descriptor);
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGUSR1);
  for (int64_t round = 1; getppid() == parent; ++round) {
    make_round(round % kRoundsBetweenSearches == 0);
    sigtimedwait(&signals, nullptr, &kBetweenRounds);
  }
  clean_up(scratch);
  _exit(0);
}

}  // namespace

void prepare_for_group() {
  table();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

pid_t fork_group_leader() {
  const pid_t pid = fork();
  if (pid < 0) throw FatalError(std::string("cannot start a process: ") + std::strerror(errno));
  setpgid(pid, pid);  // On both sides, so that it holds whichever runs first.
  return pid;
}

void enrol_group(pid_t parent, const Path& log, int64_t megabytes) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // Many workers within their limits can still fill the machine. The kernel then ends one of them,
  // and not the supervisor or another program.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  for (size_t i = 0; i < kMostGroups; ++i) {
    Group vacant;
    if (!table().groups[i].compare_exchange_strong(vacant, {getpid(), parent})) continue;
    std::snprintf(table().logs[i].data(), PATH_MAX, "%s", log.c_str());
    Watch& watch = table().watches[i];
    watch.megabytes = megabytes;
    watch.has_outgrown = false;
    watch.is_on = true;
    return;
  }
}

bool end_group(pid_t leader) {
  kill(-leader, SIGKILL);
  reap_all(-leader);
  bool has_outgrown = false;
  for (size_t i = 0; i < kMostGroups; ++i) {
    const Group group = table().groups[i].load();
    if (group.leader == leader) {
      has_outgrown = table().watches[i].has_outgrown;
      table().watches[i].is_on = false;
      table().groups[i].store({});
    }
    if (group.parent == leader) end_group(group.leader);
  }
  return has_outgrown;
}

void trim_log(const Path& log) {
  std::error_code gone;
  if (std::filesystem::file_size(log, gone) <= kLargestLog || gone) return;
  const std::string tail = read_tail(log, kKeptOfLog);
  std::filesystem::resize_file(log, 0, gone);
  std::ofstream(log, std::ios::binary | std::ios::app) << tail;
}

Watchdog::Watchdog(const Path& scratch) : inherited_children_(children_of(getpid())) {
  table();
  const pid_t parent = getpid();
  // It must outlive a signal to our whole group.
  pid_ = fork_group_leader();
  if (pid_ == 0) serve(parent, scratch);
}

Watchdog::~Watchdog() {
  // The children of each become ours in turn.
  for (std::vector<pid_t> left = {pid_}; !left.empty();) {
    for (pid_t child : left) {
      if (kill(child, SIGKILL) != 0) return;
      reap_all(child);
    }
    left = children_of(getpid());
    std::erase_if(left,
                  [this](pid_t child) { return std::ranges::count(inherited_children_, child); });
  }
}

}  // namespace tensorsift
