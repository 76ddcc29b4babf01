// A campaign folder: its runs and findings, in SQLite, and their files. triage/store/README.md
// describes it.
#pragma once

#include <memory>

#include "base/file_lock.h"
#include "triage/store/finding.h"
#include "triage/store/run_record.h"

namespace SQLite {
class Database;
}

namespace tensorsift {

// In a campaign folder: a hash of each hit that has been taken off its queue, one a line.
inline constexpr const char* kExaminedFile = "examined.txt";

Case read_stored_case(const Path& campaign, const Finding& finding);

class CampaignStore {
 public:
  enum class Access : uint8_t {
    // Creates the folder if need be, brings it to today's format, and keeps other writers out.
    kWrite,
    // A copy in memory, which can be taken while a campaign runs. Saving changes the copy alone.
    kRead
  };

  // Throws UserError if the folder is damaged, of another format, in use, or not there to be read.
  explicit CampaignStore(Path folder, Access access = Access::kWrite);
  ~CampaignStore();

  static bool exists_in(const Path& folder);

  const Path& folder() const { return folder_; }
  Path corpus() const { return folder_ / "corpus"; }
  // In the order in which they were found.
  const std::vector<Finding>& findings() const { return findings_; }
  const Finding* find(const std::string& id) const;
  // The finding's `long_id`, or the next that no finding has.
  std::string free_long_id(const Finding& finding) const;
  // The minimized case. Throws UserError, with the file's name, if it cannot be read.
  Case stored_case(const Finding& finding) const { return read_stored_case(folder_, finding); }
  // In the order in which they were added.
  const std::vector<RunRecord>& runs() const { return runs_; }
  const RunRecord* find_run(const std::string& id) const;

  // Each adds its argument, or replaces the one with its id. It is on disk when this returns;
  // else it throws FatalError.
  void save(const Finding& finding);
  void save(const RunRecord& run);
  // With its files. Its variants become those of `successor`.
  void remove(const std::string& id, const std::string& successor);

 private:
  void open_for_writing();
  void copy_into_memory();
  void load();
  Finding with_upstream(Finding finding) const;

  Path folder_;
  std::optional<FileLock> lock_;
  std::unique_ptr<SQLite::Database> database_;
  std::vector<Finding> findings_;
  std::vector<RunRecord> runs_;
};

}  // namespace tensorsift
