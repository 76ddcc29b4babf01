#include "targets/snippet_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "base/user_error.h"
#include "reference/language/case_json.h"
#include "reference/language/errors.h"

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

Json spellings_of(const Dialect& dialect) {
  Json spellings = Json::array();
  const auto add = [&spellings](const Operator& row, const std::vector<std::string>& templates,
                                Form form) {
    Json parameters = Json::array();
    for (const Parameter& parameter : row.parameters) {
      parameters.push_back({{"name", parameter.name}});
      if (parameter.default_value)
        parameters.back()["default"] = to_json(Node::literal(*parameter.default_value));
    }
    for (const std::string& text : templates) {
      spellings.push_back({{"operator", row.name},
                           {"form", name_of(form)},
                           {"template", text},
                           {"parameters", parameters}});
    }
  };
  for (const auto& [row, support] : dialect.operators) {
    for (size_t form = 0; form < kFormNames.size(); ++form)
      add(*row, support.spellings[form], static_cast<Form>(form));
  }
  for (const auto& [row, support] : builtin_dialect("numpy").operators) {
    add(*row, support.spellings[static_cast<int>(Form::kFunction)], Form::kNumpy);
  }
  return spellings;
}

// What a file does before any of its functions is called is no finding about the framework.
void require_import(Target& target, const std::string& source) try {
  // Lifting executes the module, and gives up at once on such an `f`.
  target.request(
      {{"op", "lift"}, {"source", source + "\nf = lambda: None\n"}, {"spellings", Json::array()}},
      target.settings().timeout_seconds);
} catch (const WorkerLost& loss) {
  throw UserError("importing the snippet ends its worker" + loss.explanation());
}

std::optional<Case> lift(Target& target, const std::string& source) try {
  Json dtypes = Json::object();
  for (DType dtype : kAllDTypes) dtypes[target.dialect().spell(dtype)] = name_of(dtype);
  const Json reply = target.request({{"op", "lift"},
                                     {"source", source},
                                     {"spellings", spellings_of(target.dialect())},
                                     {"dtypes", dtypes}},
                                    target.settings().timeout_seconds);
  if (!reply.contains("case")) return std::nullopt;
  Case lifted = case_from_json(reply["case"]);
  return try_evaluate(lifted, target.dialect()) ? std::optional(std::move(lifted)) : std::nullopt;
} catch (const WorkerLost&) {
  require_import(target, source);
  return std::nullopt;  // Running it will show what `inputs()` does.
}

FileJudgement compare_all(Target& target, const LoadedFile& file) {
  FileJudgement overall;
  for (const Stage& stage : target.stages()) {
    FileJudgement judged = compare_with_eager(target, stage, file.source);
    if (judged.verdict == Verdict::kDiverge) return judged;
    if (overall.verdict != Verdict::kSuspect && judged.verdict != Verdict::kAgree)
      overall = std::move(judged);
  }
  if (overall.verdict == Verdict::kAgree && !file.has_expected && target.stages().size() == 1) {
    overall.verdict = Verdict::kUnjudged;
    overall.why = (file.lifted ? "the reference cannot decide a call"
                               : "it is outside what the reference models") +
                  (", it has no expected(), and " + target.eager().name + " is the only stage");
  }
  return overall;
}

}  // namespace

FileHeader read_header(const Path& path) {
  FileHeader header;
  const std::string text = text_of(path);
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

LoadedFile load_file(Target& target, const Path& path) try {
  const std::string text = text_of(path);
  if (is_stored_case(text)) {
    Case stored = parse_case(text);
    try {
      evaluate(stored, target.dialect());
      return {{print_snippet(stored, target.dialect()), stored.dynamic}, std::move(stored)};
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
  const std::string source = reply.at("source");
  return {{source}, lift(target, source), reply.at("has_expected")};
} catch (const WorkerLost& loss) {
  throw UserError("reading the snippet ends its worker" + loss.explanation());
}

FileJudgement compare_with_eager(Target& target, const Stage& stage, const Source& source) {
  Json message = target.about(stage, source);
  message["op"] = "compare";
  try {
    // Eager runs many times, on moved inputs.
    const double usual_timeout = target.timeout_of(stage) + 6 * target.timeout_of(target.eager());
    const Json reply =
        target.request(message, target.settings().timeout_seconds.value_or(usual_timeout));
    FileJudgement judged{reply.at("verdict").get<Verdict>()};
    if (const Json& fact = reply.at("fact"); fact.is_object()) {
      judged.failure = {stage.name,
                        {fact.at("kind"),
                         fact.value("call", 0),
                         fact.value("expected", ""),
                         fact.value("actual", ""),
                         {.message = fact.value("error", "")},
                         fact}};
    }
    return judged;
  } catch (const WorkerLost& loss) {
    return {Verdict::kDiverge, Failure{stage.name, target.divergence_of(loss, stage)}};
  }
}

FileJudgement judge_file(Target& target, const LoadedFile& file) {
  // `expected()` is the author's word, so it is heard first.
  if (file.has_expected || !file.lifted) return compare_all(target, file);
  Trial trial(target, *file.lifted, evaluate(*file.lifted, target.dialect()), Steps::kHidden,
              file.source);
  trial.run_all();
  if (trial.failure()) return {Verdict::kDiverge, trial.failure(), true};
  if (trial.expected().is_inconclusive()) return compare_all(target, file);
  const bool judged_a_leaf = std::ranges::any_of(target.stages(), [&](const Stage& stage) {
    return target.is_leaf(stage) && trial.suits(stage);
  });
  return {trial.refused_call() || !judged_a_leaf ? Verdict::kUnsupported : Verdict::kAgree,
          std::nullopt, true};
}

}  // namespace tensorsift
