#include "catalogue/catalogue.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/user_error.h"
#include "catalogue/code.h"
#include "catalogue/notation.h"

namespace tensorsift {
namespace {

constexpr int kWeightOfARow = 50;
constexpr int kMostWeighingRows = 8;

// Each starts at the margin. Indented lines go on with it, and so does what a decorator decorates.
std::vector<std::string> paragraphs_of(std::string_view text) {
  std::vector<std::string> paragraphs;
  bool follows_a_decorator = false;
  const std::string lines(text);
  for (const absl::string_view whole : absl::StrSplit(lines, '\n')) {
    const std::string line(absl::StripTrailingAsciiWhitespace(whole));
    if (line.empty() || absl::StripLeadingAsciiWhitespace(line)[0] == '#') continue;
    const bool extends_a_definition =
        !paragraphs.empty() && line.starts_with("@" + name_bound_by(paragraphs.back()) + ".");
    if (!paragraphs.empty() &&
        (absl::ascii_isspace(line[0]) || follows_a_decorator || extends_a_definition)) {
      paragraphs.back() += "\n" + line;
    } else {
      paragraphs.push_back(line);
    }
    follows_a_decorator = line[0] == '@';
  }
  return paragraphs;
}

}  // namespace

Catalogue::Catalogue(std::string_view text) {
  static const RE2 named_row(R"((?s)(\w+\.[\w.]+):\s+(.+))");
  static const RE2 line_break(R"(\n\s*)");
  static const RE2 weighing(R"(weigh (\S+) (\d{1,4}) (\d{1,4}))");
  std::map<std::string, std::vector<Row>> rows;
  std::map<std::string, std::array<int, 2>> weights;
  for (const std::string& paragraph : paragraphs_of(text)) {
    std::string name;
    Row row;
    if (RE2::FullMatch(paragraph, named_row, &name, &row)) {
      RE2::GlobalReplace(&row, line_break, "; ");
      if (const std::string mistake = mistake_in(row); !mistake.empty())
        throw UserError("the catalogue's row '" + paragraph + "' has " + mistake);
      rows[name].push_back(std::move(row));
    } else if (int whole = 0, shortcut = 0;
               RE2::FullMatch(paragraph, weighing, &name, &whole, &shortcut)) {
      weights[name] = {whole, shortcut};
    } else if (name = name_bound_by(paragraph); !name.empty()) {
      definitions_.emplace_back(name, paragraph);
    } else {
      throw UserError("the catalogue's line '" + paragraph + "' is no row and no definition");
    }
  }
  if (rows.size() > kMostEntries)
    throw UserError("a catalogue may have at most " + std::to_string(kMostEntries) + " names");
  for (auto& [name, own] : rows) {
    const int usual = kWeightOfARow * std::min<int>(own.size(), kMostWeighingRows);
    entries_.push_back(
        {name, std::move(own), weights.try_emplace(name, std::array{usual, usual}).first->second});
  }
}

const Catalogue::Entry* Catalogue::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found != entries_.end() ? &*found : nullptr;
}

std::vector<std::string> Catalogue::definitions_for(std::string code) const {
  std::vector<std::string> needed;
  for (auto definition = definitions_.rbegin(); definition != definitions_.rend(); ++definition) {
    if (!mentions(code, definition->first)) continue;
    code += "\n" + definition->second;
    needed.insert(needed.begin(), definition->second);
  }
  return needed;
}

}  // namespace tensorsift
