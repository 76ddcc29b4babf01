// Keeps other processes out, for as long as this one lives.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/files.h"

namespace tensorsift {

// Children do not inherit it, so it ends with its owner even if they linger.
class FileLock {
 public:
  // Creates the file if need be.
  explicit FileLock(const Path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // Takes the lock, or gives the process that has it.
  std::optional<pid_t> try_lock();

 private:
  Path path_;
  int descriptor_;
};

}  // namespace tensorsift
