#include "base/advice.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <optional>

namespace tensorsift {
namespace {

constexpr size_t kMostListed = 16;
constexpr size_t kShortestPart = 3;

// The insertions, deletions, changes and swaps of neighbours that turn one into the other.
size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& fewest = edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      fewest = std::min(
          {edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        fewest = std::min(fewest, edits[i - 2][j - 2] + 1);
    }
  }
  return edits[a.size()][b.size()];
}

// In lower case, and without the dashes of a flag, which would make any two flags seem alike.
std::string plain(std::string_view name) {
  return absl::AsciiStrToLower(
      std::string(name.substr(std::min(name.size(), name.find_first_not_of('-')))));
}

// Nothing unless `typed` is a slip for `name`, or a part of it.
std::optional<size_t> distance(const std::string& typed, const std::string& name) {
  if (typed.size() > 2 * name.size()) return std::nullopt;
  const size_t edits = edits_between(typed, name);
  const bool is_part = typed.size() >= kShortestPart && name.find(typed) != std::string::npos;
  // One letter in four, so that "gpu" is not taken for "cpu".
  if (4 * edits > std::max(typed.size(), name.size()) && !is_part) return std::nullopt;
  return edits;
}

}  // namespace

std::string advice_on(std::string_view typed, const std::vector<std::string>& names,
                      std::string_view lister) {
  const std::string* nearest = nullptr;
  size_t least = SIZE_MAX;
  for (const std::string& name : names) {
    const size_t edits = distance(plain(typed), plain(name)).value_or(SIZE_MAX);
    if (edits >= least) continue;
    least = edits;
    nearest = &name;
  }
  if (nearest != nullptr) return "; did you mean '" + *nearest + "'?";
  if (!lister.empty()) return "; `" + std::string(lister) + "` lists them";
  return names.size() > kMostListed ? "" : "; choose from " + absl::StrJoin(names, ", ");
}

}  // namespace tensorsift
