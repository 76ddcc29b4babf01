#include "targets/snippet_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include "base/user_error.h"
#include "reference/language/case_json.h"
#include "reference/language/errors.h"
#include "targets/lifting.h"

namespace tensorsift {
namespace {

// Python's parser needs a few hundred times as much memory.
constexpr size_t kLargestSnippetMegabytes = 4;

std::string text_of(const Path& path) {
  return std::string(absl::StripPrefix(read_text(path), "\xEF\xBB\xBF"));
}

// No snippet starts with a brace. Corpus files have no extension to go by.
bool is_stored_case(const std::string& text) {
  return absl::StartsWith(absl::StripLeadingAsciiWhitespace(text), "{");
}

std::string framework_called_by(const std::string& text) {
  static const RE2 entry_point(R"((?m)^def (f|inputs)\((?s:.*)^def (f|inputs)\()");
  static const RE2 imported(R"((?m)^\s*(?:import|from) (?:.*, )?(torch|jax|paddle)\b)");
  std::string framework;
  if (!RE2::PartialMatch(text, entry_point)) RE2::PartialMatch(text, imported, &framework);
  return framework;
}

}  // namespace

FileHeader read_header(const Path& path) {
  const std::string text = text_of(path);
  FileHeader header{.framework = framework_called_by(text)};
  for (absl::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    // Further down, "# target:" is an ordinary comment about labels.
    if (absl::StartsWith(line, "def ")) break;
    if (!absl::ConsumePrefix(&line, "#")) continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    const std::string key = absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first));
    if (key == "target" && header.target.empty())
      header.target = std::string(absl::StripAsciiWhitespace(parts.second));
    if (key != "options") continue;
    for (absl::string_view word :
         absl::StrSplit(parts.second, absl::ByAnyChar(" \t,"), absl::SkipEmpty())) {
      const std::pair<std::string, std::string> option =
          absl::StrSplit(word, absl::MaxSplits('=', 1));
      header.options[option.first] = option.second.empty() ? "true" : option.second;
    }
  }
  return header;
}

std::vector<LoadedFile> load_file(Target& target, const Path& path) try {
  const std::string text = text_of(path);
  if (is_stored_case(text)) {
    Case stored = parse_case(text);
    if (stored.is_measured()) return {LoadedFile{source_of(stored, target.dialect())}};
    try {
      evaluate(stored, target.dialect());
      return {LoadedFile{source_of(stored, target.dialect()), std::move(stored)}};
    } catch (const Unmodelled& error) {
      throw UserError("the case has no meaning on " + target.framework() + ", as it uses " +
                      error.what());
    }
  }
  if (text.size() > kLargestSnippetMegabytes << 20) {
    throw UserError("a snippet file may have at most " + std::to_string(kLargestSnippetMegabytes) +
                    " MB: let inputs() compute or load its data");
  }
  const Json reply = target.request({{"op", "read"}, {"path", path}});
  std::vector<LoadedFile> loaded;
  for (const Json& snippet : reply.at("snippets")) {
    const std::string source = snippet.at("source");
    const std::string stage = snippet.value("stage", "");
    loaded.push_back({{source},
                      stage.empty() ? lift(target, source) : std::nullopt,
                      snippet.value("has_expected", false),
                      stage,
                      snippet.value("options", AdapterOptions{})});
  }
  return loaded;
} catch (const WorkerLost& loss) {
  throw UserError("reading the snippet ends its worker" + loss.explanation());
}

}  // namespace tensorsift
