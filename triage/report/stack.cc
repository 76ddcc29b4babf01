#include "triage/report/stack.h"

#include <absl/strings/str_split.h>

#include "triage/confirm/reproducer.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

// Most of it goes to reading the symbols of a large framework.
constexpr double kSecondsUnderDebugger = 120;
constexpr int kMostFrames = 30;
// The name of a template's instance can fill a page.
constexpr size_t kLongestFrame = 300;

// gdb gives its child a process group of its own. Back in gdb's, it ends with it, and so do the
// compilers that it starts.
constexpr const char* kRejoinGroup =
    "import os, sys; os.setpgid(0, os.getpgid(os.getppid())); "
    "os.execv(sys.executable, [sys.executable, *sys.argv[1:]])";

std::vector<std::string> lines_of(const std::string& text) { return absl::StrSplit(text, '\n'); }

}  // namespace

std::string python_stack_in(const std::string& output) {
  const size_t start = output.find("Fatal Python error:");
  if (start == std::string::npos) return "";
  std::string stack;
  for (const std::string& line : lines_of(output.substr(start))) {
    const bool belongs = stack.empty() || line.empty() || line.starts_with("  ") ||
                         line.ends_with("(most recent call first):");
    if (!belongs) break;
    stack.append(line).append("\n");
  }
  return stack;
}

std::string native_stack(Target& target, const Path& reproducer) {
  Command command = reproducer_command(target, reproducer);
  const std::string python = command.arguments[0];
  command.log.replace_extension(".gdb");
  command.arguments = {"gdb", "-nx", "-batch"};
  for (const char* setting : {"debuginfod enabled off", "auto-load off", "print thread-events off",
                              "print frame-arguments none", "disable-randomization off"}) {
    command.arguments.insert(command.arguments.end(), {"-iex", std::string("set ") + setting});
  }
  // Through `env`, as the interpreter may be a shell script.
  command.arguments.insert(command.arguments.end(),
                           {"-ex", "run", "-ex", "backtrace " + std::to_string(kMostFrames),
                            "--args", "env", python, "-c", kRejoinGroup, reproducer, "child"});
  run_to_end(target, command, kSecondsUnderDebugger);

  std::string stack;
  for (const std::string& line : lines_of(read_file(command.log))) {
    if (line.starts_with("#0 ")) stack.clear();
    if (line.starts_with("#0 ") || (line.starts_with('#') && !stack.empty()))
      stack.append(clipped(line, kLongestFrame)).append("\n");
  }
  return stack;
}

}  // namespace tensorsift
