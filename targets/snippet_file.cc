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

std::string framework_imported_by(const std::string& text) {
  static const RE2 imported(R"((?m)^\s*(?:import|from) (?:.*, )?(torch|jax|paddle)\b)");
  std::string framework;
  RE2::PartialMatch(text, imported, &framework);
  return framework;
}

bool imports_from(const Path& folder, const std::string& text) {
  static const RE2 imported(R"((?m)^\s*(?:import|from) ([\w., ]+))");
  re2::StringPiece rest(text);
  for (std::string names; RE2::FindAndConsume(&rest, imported, &names);) {
    for (const absl::string_view dotted :
         absl::StrSplit(names, absl::ByAnyChar(", "), absl::SkipEmpty())) {
      const std::string name(dotted.substr(0, dotted.find('.')));
      if (!name.empty() && (std::filesystem::exists(folder / (name + ".py")) ||
                            std::filesystem::is_directory(folder / name)))
        return true;
    }
  }
  return false;
}

}  // namespace

FileHeader read_header(const Path& path) {
  const std::string text = text_of(path);
  FileHeader header{.framework = framework_imported_by(text)};
  const Path folder = std::filesystem::absolute(path).lexically_normal().parent_path();
  if (imports_from(folder, text)) header.folder = folder;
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

TargetSettings with_header(TargetSettings settings, bool target_was_given,
                           const FileHeader& header) {
  const std::string& named = header.target.empty() ? header.framework : header.target;
  if (!target_was_given && !named.empty()) settings.name = named;
  settings.options.insert(header.options.begin(), header.options.end());
  if (!header.folder.empty()) settings.import_folders.push_back(header.folder);
  return settings;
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
