// Temporary files: bounded while a command runs, and gone when it has ended.
#pragma once

#include <memory>

#include "base/process.h"

namespace tensorsift {

class SharedLock;

// A private folder under TMPDIR, removed with everything in it.
class ScratchFolder {
 public:
  // Also removes those whose owners were killed before they could.
  ScratchFolder();
  ~ScratchFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
  std::unique_ptr<SharedLock> lock_;
};

// The TMPDIR of workers, where compilers keep their caches. All who use one scratch folder share
// it, since inductor's headers alone take 430 MB and many seconds. Nothing is removed from under a
// running compiler: each user moves to a new folder when it sees fit, and the last removes the old.
class CacheFolder {
 public:
  CacheFolder(const Path& scratch, int64_t megabytes);
  CacheFolder(CacheFolder&&) noexcept;
  ~CacheFolder();

  Path path() const { return root_ / std::to_string(number_); }
  // Looks only now and then, so it is cheap to ask.
  bool has_outgrown_limit();
  // None of the caller's children may be using the old folder.
  void move_on();

  // Throws FatalError if its disk is all but full, or `output` says that a write failed for that.
  // A compiler that cannot write would otherwise pass for one with a bug.
  void require_room(std::string_view output = "") const;

 private:
  Path lock_of(int number) const { return root_ / (std::to_string(number) + ".lock"); }

  Path root_;
  int64_t megabytes_;
  int number_ = 0;
  std::unique_ptr<SharedLock> lock_;
  Deadline next_look_;
};

}  // namespace tensorsift
