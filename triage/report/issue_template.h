// The fields of each framework's form for a bug report.
#pragma once

#include <string_view>

namespace tensorsift {

// A part whose heading is empty continues the part before.
struct IssueTemplate {
  std::string_view stages;  // What their names start with.
  std::string_view description;
  std::string_view code;
  std::string_view logs;
  std::string_view versions;
  std::string_view request;  // What else the tracker asks of whoever files.
};

inline constexpr std::string_view kPyTorchAsks =
    " Add the label `topic: fuzzer`, and the output of `python -m torch.utils.collect_env`.";

// The first that fits holds.
inline constexpr IssueTemplate kIssueTemplates[] = {
    {"torch:backend", "Description", "", "Output", "Versions"},
    {"torch:eager", "🐛 Describe the bug", "", "", "Versions", kPyTorchAsks},
    {"torch:", "🐛 Describe the bug", "", "Error logs", "Versions", kPyTorchAsks},
    {"paddle:", "bug描述 Describe the Bug", "", "",
     "其他补充信息 Additional Supplementary Information"},
    {"jax:", "Description", "", "",
     "System info (python version, jaxlib version, accelerator, etc.)"},
    {"oneflow:", "Summary", "Code to reproduce bug", "", "System Information"},
    {"", "Description", "", "Output", "Versions"},
};

}  // namespace tensorsift
