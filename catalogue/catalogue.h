// A framework's operators, modules and motifs, as rows of data. catalogue/README.md has the
// notation.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace tensorsift {

// Options that must not change a result, and with which a campaign compiles some of its packs.
struct Variation {
  std::map<std::string, std::string> options;
  int percent = 0;
  std::string stage;   // Without it, they would do nothing.
  bool trains = true;  // Whether they allow a backward pass.
  // They skip slow work, and are not how users run the stage. So a hit must also show without them.
  bool is_a_shortcut = false;
  std::string favours;  // A regular expression for the names on which they act.
  bool needs_large_inputs = false;
};

class Catalogue {
 public:
  // One way to call an operator: statements with holes, separated by "; ".
  using Row = std::string;

  struct Entry {
    std::string name;
    std::vector<Row> rows;
    // How often it is drawn: in packs that take no shortcut, and in those that do.
    std::array<int, 2> weights;
  };

  // Start the names of entries that are no operators. Each kind has a share of its own.
  static constexpr std::string_view kMotif = "motif.";
  static constexpr std::string_view kCommon = "common.";
  // A job counts their uses in shared memory.
  static constexpr size_t kMostEntries = 4096;

  Catalogue() = default;
  // Throws UserError, which quotes the line that is wrong.
  explicit Catalogue(std::string_view text);

  // Sorted by name.
  const std::vector<Entry>& entries() const { return entries_; }
  const Entry* find(std::string_view name) const;
  // The imports, functions and classes that `code` needs, in the order of their text.
  std::vector<std::string> definitions_for(std::string code) const;

  // Why the framework's own list of operators could not be read. Empty if it could, or it has none.
  std::string problem;
  std::vector<Variation> variations;

 private:
  std::vector<Entry> entries_;
  std::vector<std::pair<std::string, std::string>> definitions_;  // Each with the name it binds.
};

}  // namespace tensorsift
