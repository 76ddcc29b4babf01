#include "base/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>

namespace tensorsift {

// Shows other processes that a folder is in use. Unlike a FileLock, it can be shared.
class SharedLock {
 public:
  explicit SharedLock(const Path& lock)
      : descriptor_(open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    if (descriptor_ < 0) throw FatalError("create", lock, errno);
    flock(descriptor_, LOCK_SH);
  }
  SharedLock(const SharedLock&) = delete;
  SharedLock& operator=(const SharedLock&) = delete;
  ~SharedLock() {
    flock(descriptor_, LOCK_UN);  // Closing is not enough, as forked children have it open too.
    close(descriptor_);
  }

 private:
  int descriptor_;
};

namespace {

namespace fs = std::filesystem;

constexpr const char* kPrefix = "tensorsift-";
// Tells a scratch folder from one that a user has named alike.
constexpr const char* kScratchLock = "scratch.lock";
constexpr uintmax_t kLeastRoom = 8 << 20;
constexpr uintmax_t kBlock = 4096;
constexpr double kShortestPause = 0.25;
// Adding up a large cache takes a while, and may have only a small share of the CPU time.
constexpr double kPauseToWork = 500;

void remove_unless_held(const Path& folder, const Path& lock) {
  const int descriptor = open(lock.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return;
  std::error_code ignored;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) fs::remove_all(folder, ignored);
  close(descriptor);
}

void remove_abandoned(const Path& parent) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
    const Path& folder = entry->path();
    struct stat status{};
    if (folder.filename().string().starts_with(kPrefix) && lstat(folder.c_str(), &status) == 0 &&
        S_ISDIR(status.st_mode) && status.st_uid == geteuid())
      remove_unless_held(folder, folder / kScratchLock);
  }
}

// Compilers add and remove files meanwhile, so it may come out too low for once.
uintmax_t bytes_under(const Path& folder) {
  uintmax_t total = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    struct stat status{};
    if (lstat(entry->path().c_str(), &status) == 0)
      total += std::max<uintmax_t>(status.st_size, kBlock);
  }
  return total;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  const char* named = std::getenv("TMPDIR");
  const Path parent = fs::absolute(named != nullptr && *named != '\0' ? named : "/tmp");
  remove_abandoned(parent);
  std::string name = parent / (std::string(kPrefix) + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw FatalError("cannot create a temporary folder in " + parent.string() + ": " +
                     std::strerror(errno) + "; set TMPDIR to another folder");
  }
  path_ = name;
  // It gets its name once it is held, lest it be taken for abandoned in between.
  lock_ = std::make_unique<SharedLock>(path_ / "new.lock");
  fs::rename(path_ / "new.lock", path_ / kScratchLock);
}

ScratchFolder::~ScratchFolder() {
  lock_.reset();  // On NFS an open file would keep its folder.
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

CacheFolder::CacheFolder(const Path& scratch, int64_t megabytes)
    : root_(scratch / "caches"), megabytes_(megabytes) {
  make_folder(root_);
  move_on();
  require_room();
}

CacheFolder::CacheFolder(CacheFolder&&) noexcept = default;
CacheFolder::~CacheFolder() = default;

bool CacheFolder::has_outgrown_limit() {
  if (Clock::now() < next_look_) return false;
  const std::clock_t start = std::clock();
  const bool has_outgrown = fs::exists(lock_of(number_ + 1)) ||
                            bytes_under(path()) > static_cast<uintmax_t>(megabytes_) << 20;
  const double work = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  next_look_ = after_seconds(std::max(kShortestPause, kPauseToWork * work));
  return has_outgrown;
}

void CacheFolder::move_on() {
  do {
    ++number_;
  } while (fs::exists(lock_of(number_ + 1)));
  lock_ = std::make_unique<SharedLock>(lock_of(number_));
  make_folder(path());
  for (int old = 1; old < number_; ++old)
    remove_unless_held(root_ / std::to_string(old), lock_of(old));
}

void CacheFolder::require_room(std::string_view output) const {
  std::error_code unknown;
  const fs::space_info space = fs::space(root_, unknown);
  // Some file systems give no sizes.
  const bool is_full = !unknown && space.capacity > 0 && space.available < kLeastRoom;
  for (const int cause : {ENOSPC, EDQUOT}) {
    if (!is_full && output.find(std::strerror(cause)) == std::string_view::npos) continue;
    throw FatalError("cannot write to " + root_.parent_path().string() + ": " +
                     std::strerror(cause) + "; make room, set TMPDIR or lower --cache");
  }
}

}  // namespace tensorsift
