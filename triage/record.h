// A campaign folder: its findings, in SQLite, and their files. docs/formats.md describes it.
#pragma once

#include <memory>

#include "targets/files.h"
#include "triage/signature.h"

namespace SQLite {
class Database;
}

namespace tensorsift {

struct Finding {
  std::string id;
  std::string signature;
  std::string title;
  std::string kind;
  std::string stage;  // As "torch:inductor".
  std::string state;  // new, known, fixed, regressed or flaky.
  int statements = 0;
  int64_t hits = 1;
  double first_seen_seconds = 0;
  // Those of the hits that came down to this finding, before their operands were made plain.
  std::set<Pattern> patterns;
  std::string pass;     // The first that breaks it, on a stage that has passes.
  std::string origin;   // Where the framework raised, if it did.
  std::string same_as;  // The id of an earlier finding that seems to have the same cause.

  // Both are relative to the campaign folder.
  Path reproducer() const { return Path("findings") / id / "reproducer.py"; }
  Path stored_case() const { return Path("findings") / id / "case.json"; }
  const std::string& cause() const { return same_as.empty() ? id : same_as; }
  bool fails_the_run() const { return state == "new" || state == "regressed"; }
};

// Findings that seem to have one cause: the shortest, and the others.
struct Cause {
  Finding finding;
  std::vector<Finding> variants;
};

// A variant in another state than its finding stands by itself.
std::vector<Cause> causes_of(std::span<const Finding> findings);

class Record {
 public:
  // Creates the folder if need be. Throws UserError if it is damaged, of a later format, or in use.
  explicit Record(Path folder);
  ~Record();

  static bool exists_in(const Path& folder);

  const Path& folder() const { return folder_; }
  Path corpus() const { return folder_ / "corpus"; }
  // In the order in which they were found.
  const std::vector<Finding>& findings() const { return findings_; }
  const Finding* find(const std::string& id) const;
  // Adds the finding, or replaces the one with its id. It is on disk when this returns.
  void save(const Finding& finding);

 private:
  Path folder_;
  std::unique_ptr<SQLite::Database> database_;
  std::vector<Finding> findings_;
};

}  // namespace tensorsift
