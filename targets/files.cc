#include "targets/files.h"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "reference/errors.h"

namespace tensorsift {
namespace {

UserError file_error(const char* action, const Path& path, int number = errno) {
  return UserError(std::string("cannot ") + action + " " + path.string() + ": " +
                   std::strerror(number));
}

}  // namespace

std::string read_file(const Path& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw file_error("read", path);
  if (std::filesystem::is_directory(path)) throw file_error("read", path, EISDIR);
  std::ostringstream content;
  content << stream.rdbuf();
  return std::move(content).str();
}

void write_file(const Path& path, std::string_view content) {
  // A device, a pipe or a link is written through, not replaced.
  std::error_code missing;
  const auto status = std::filesystem::symlink_status(path, missing);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
      throw file_error("write", path);
    return;
  }
  const Path partial =
      path.parent_path() / ("." + path.filename().string() + "." + std::to_string(getpid()));
  std::ofstream stream(partial, std::ios::binary);
  stream << content;
  stream.close();
  if (!stream || std::rename(partial.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    std::remove(partial.c_str());
    throw file_error("write", path, cause);
  }
}

void make_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw file_error("create", path, error.value());
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "tensorsift-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw file_error("create", name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tensorsift
