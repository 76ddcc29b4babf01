// Files that people hand in: snippet files, scripts and stored cases.
#pragma once

#include "targets/target.h"

namespace tensorsift {

// What a file says about where it runs.
struct FileHeader {
  std::string target;  // Empty if it names none.
  AdapterOptions options;
  std::string framework;  // Which it imports.
  Path folder;            // Its own, if it imports a module from there.
};

FileHeader read_header(const Path& path);
// What the command line has left open is as the header says.
TargetSettings with_header(TargetSettings settings, bool target_was_given,
                           const FileHeader& header);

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
