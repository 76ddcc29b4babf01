// Whole files, with errors that name the file and the cause.
#pragma once

#include <filesystem>
#include <string>

namespace tensorsift {

using Path = std::filesystem::path;

// The command cannot go on, through no fault of a case: a disk is full, or a worker no longer
// starts. It is no runtime_error, as that is what code catches to pass over one bad case.
class FatalError : public std::exception {
 public:
  explicit FatalError(std::string message) : message_(std::move(message)) {}
  // "cannot write PATH: No space left on device".
  FatalError(const char* action, const Path& path, int error_number);

  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

inline constexpr int kLargestFileMegabytes = 64;

// Throws UserError if it cannot be read, or is larger.
std::string read_file(const Path& path, int megabytes = kLargestFileMegabytes);
// The same for a file that people edit. It refuses UTF-16, which no parser here takes.
std::string read_text(const Path& path, int megabytes = kLargestFileMegabytes);
// At most so many bytes from the end. Empty if it cannot be read.
std::string read_tail(const Path& path, size_t bytes);

// These throw FatalError. A reader sees the old content or the new, never a part, and a failure
// leaves the old.
void write_file(const Path& path, std::string_view content);
void make_folder(const Path& path);

}  // namespace tensorsift
