#include "base/files.h"

#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "base/user_error.h"

namespace tensorsift {
namespace {

namespace fs = std::filesystem;

std::string failure_text(const char* action, const Path& path, int error_number) {
  return std::string("cannot ") + action + " " + path.string() + ": " + std::strerror(error_number);
}

bool write_through(const Path& path, std::string_view content) {
  std::ofstream stream(path, std::ios::binary);
  stream << content;
  stream.close();
  return !stream.fail();
}

// The regular file that writing to `path` would change or make. Empty for a device, a pipe, a link
// to nothing, or a descriptor such as /dev/stdout, none of which can be replaced.
Path replaceable(const Path& path) {
  std::error_code missing;
  const fs::file_status own = fs::symlink_status(path, missing);
  if (!fs::exists(own) || fs::is_regular_file(own)) return path;
  const bool is_descriptor =
      path.string().starts_with("/dev/") || path.string().starts_with("/proc/");
  return !is_descriptor && fs::is_regular_file(path, missing) ? fs::canonical(path) : Path();
}

}  // namespace

FatalError::FatalError(const char* action, const Path& path, int error_number)
    : message_(failure_text(action, path, error_number)) {}

std::string read_file(const Path& path, int megabytes) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw UserError(failure_text("read", path, errno));
  std::string content;
  // In pieces, as a pipe or a device has no size to ask for.
  for (std::array<char, 1 << 16> piece; stream;) {
    stream.read(piece.data(), piece.size());
    if (stream.bad()) throw UserError(failure_text("read", path, errno));
    content.append(piece.data(), stream.gcount());
    if (content.size() > static_cast<size_t>(megabytes) << 20) {
      throw UserError(path.string() + " is larger than the limit of " + std::to_string(megabytes) +
                      " MB");
    }
  }
  return content;
}

std::string read_text(const Path& path, int megabytes) {
  std::string text = read_file(path, megabytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw UserError(path.string() + " is UTF-16: save it as UTF-8");
  return text;
}

std::string read_tail(const Path& path, size_t bytes) {
  std::ifstream stream(path, std::ios::binary | std::ios::ate);
  if (!stream) return "";
  const std::streamoff size = stream.tellg();
  stream.seekg(std::max<std::streamoff>(0, size - static_cast<std::streamoff>(bytes)));
  std::string tail(std::min<size_t>(bytes, size), '\0');
  tail.resize(stream.read(tail.data(), std::ssize(tail)).gcount());
  return tail;
}

void write_file(const Path& path, std::string_view content) {
  const Path file = replaceable(path);
  if (file.empty()) {
    if (!write_through(path, content)) throw FatalError("write", path, errno);
    return;
  }
  std::error_code ignored;
  const fs::file_status old = fs::status(file, ignored);
  // Renaming asks only the folder's leave.
  if (fs::exists(old) && access(file.c_str(), W_OK) != 0) throw FatalError("write", path, errno);
  const Path partial =
      file.parent_path() / ("." + file.filename().string() + "." + std::to_string(getpid()));
  const bool is_whole = write_through(partial, content);
  if (is_whole && fs::exists(old)) fs::permissions(partial, old.permissions(), ignored);
  if (is_whole && std::rename(partial.c_str(), file.c_str()) == 0) return;
  const int cause = errno;
  fs::remove(partial, ignored);
  throw FatalError("write", path, cause);
}

void make_folder(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw FatalError("create", path, error.value());
}

}  // namespace tensorsift
