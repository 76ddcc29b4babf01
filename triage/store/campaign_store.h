// A campaign folder: its runs and findings, in SQLite, and their files. docs/formats.md describes
// it.
#pragma once

#include <memory>

#include "base/file_lock.h"
#include "triage/identity/signature.h"
#include "triage/store/run_record.h"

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
  // It is a snippet outside the case language, and has a stored script in place of a stored case.
  bool is_script = false;
  // Ids of runs: that in which it last failed, and that which last set its state. Findings from
  // before format 3 have neither, and hits that belong to no run.
  std::string last_run;
  std::string checked_in;
  std::map<std::string, int64_t> hits_by_run;
  // The measured rate of a flaky finding: it failed in `failures` of `attempts` fresh processes.
  int attempts = 0;
  int failures = 0;

  bool operator==(const Finding&) const = default;

  // All three are relative to the campaign folder.
  Path reproducer() const { return Path("findings") / id / "reproducer.py"; }
  Path stored_case() const { return Path("findings") / id / "case.json"; }
  Path stored_script() const { return Path("findings") / id / "snippet.py"; }
  const std::string& cause() const { return same_as.empty() ? id : same_as; }
  bool fails_the_run() const { return state == "new" || state == "regressed"; }
  bool fails_reliably() const { return state != "fixed" && state != "flaky"; }
};

// Findings that seem to have one cause: the shortest, and the others.
struct Cause {
  Finding finding;
  std::vector<Finding> variants;
};

// A variant in another state than its finding stands by itself.
std::vector<Cause> causes_of(std::span<const Finding> findings);
// Those that are neither fixed nor flaky.
int64_t count_failing_causes(std::span<const Finding> findings);

class CampaignStore {
 public:
  enum class Access : uint8_t {
    // Creates the folder if need be, brings it to today's format, and keeps other writers out.
    kWrite,
    // A copy in memory, which can be taken while a campaign runs. Saving changes the copy alone.
    kRead
  };

  // Throws UserError if the folder is damaged, of a later format, in use, or not there to be read.
  explicit CampaignStore(Path folder, Access access = Access::kWrite);
  ~CampaignStore();

  static bool exists_in(const Path& folder);

  const Path& folder() const { return folder_; }
  Path corpus() const { return folder_ / "corpus"; }
  // In the order in which they were found.
  const std::vector<Finding>& findings() const { return findings_; }
  const Finding* find(const std::string& id) const;
  // The minimized case. Throws UserError, with the file's name, if it cannot be read.
  Case stored_case(const Finding& finding) const;
  // In the order in which they were added.
  const std::vector<RunRecord>& runs() const { return runs_; }
  const RunRecord* find_run(const std::string& id) const;

  // Each adds its argument, or replaces the one with its id. It is on disk when this returns;
  // else it throws FatalError.
  void save(const Finding& finding);
  void save(const RunRecord& run);

 private:
  void open_for_writing();
  void copy_into_memory();
  void load();

  Path folder_;
  std::optional<FileLock> lock_;
  std::unique_ptr<SQLite::Database> database_;
  std::vector<Finding> findings_;
  std::vector<RunRecord> runs_;
};

}  // namespace tensorsift
