#include "base/file_lock.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "base/user_error.h"

namespace tensorsift {
namespace {

UserError lock_error(const Path& path) {
  return UserError("cannot lock " + path.string() + ": " + std::strerror(errno));
}

}  // namespace

FileLock::FileLock(const Path& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw lock_error(path_);
}

FileLock::~FileLock() { close(descriptor_); }

std::optional<pid_t> FileLock::try_lock() {
  // The holder may let go between the two calls.
  while (true) {
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(descriptor_, F_SETLK, &whole) == 0) return std::nullopt;
    if ((errno != EACCES && errno != EAGAIN) || fcntl(descriptor_, F_GETLK, &whole) != 0)
      throw lock_error(path_);
    if (whole.l_type != F_UNLCK) return whole.l_pid;
  }
}

}  // namespace tensorsift
