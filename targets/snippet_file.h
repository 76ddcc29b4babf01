// Files that people hand in: snippet files, scripts and stored cases.
#pragma once

#include "targets/target.h"

namespace tensorsift {

// What a file says about where it runs.
struct FileHeader {
  std::string target;  // Empty if it names none.
  AdapterOptions options;
  std::string framework;  // Whose compiler it calls, if it is a script.
};

FileHeader read_header(const Path& path);

struct LoadedFile {
  Source source;
  std::optional<Case> lifted;  // If the reference can interpret it.
  bool has_expected = false;
  // What a script has asked of its compiler.
  std::string stage;
  AdapterOptions options;
};

// One snippet, or for a script one for each way in which it calls a compiled function. Throws
// UserError, with the cause, if the file gives none.
std::vector<LoadedFile> load_file(Target& target, const Path& path);

}  // namespace tensorsift
