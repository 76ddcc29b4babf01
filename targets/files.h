// Whole files, with errors that name the file and the cause.
#pragma once

#include <filesystem>
#include <string>

namespace tensorsift {

using Path = std::filesystem::path;

std::string read_file(const Path& path);
// A reader sees the old content or the new, never a part.
void write_file(const Path& path, std::string_view content);
void make_folder(const Path& path);

// A private temporary folder, removed with everything in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace tensorsift
