// What the commands print.
#pragma once

#include "cli/commands.h"

namespace tensorsift {

// "1 case", "2 cases".
std::string counted(int64_t count, const std::string& noun);
// One line of standard output. Text from a framework need not be valid UTF-8.
void print_json(const Json& json);

// Writes to standard error: one line that is redrawn on a terminal, and plain lines elsewhere.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine() { clear(); }

  void show(double seconds, const std::string& text);
  void show(const Progress& progress);
  void announce(const Finding& finding) const;
  void clear() const;

 private:
  bool is_terminal_;
  double next_log_line_;
};

// One entry for each cause, with its variants.
Json findings_json(std::span<const Finding> findings);
Json summary_json(const Progress& result, uint64_t seed);

void print_findings(std::span<const Finding> findings, const Path& folder);
// A sentence for each entry that no longer reproduces, and one for those that were not checked.
std::vector<std::string> known_notes(std::span<const KnownVerdict> known);
// "300 cases in 2 s: 97.0% valid, ...".
std::string case_counts(const Progress& result);
// The sentences that sum a campaign up.
std::vector<std::string> campaign_notes(const Progress& result, const Options& options,
                                        const std::string& counts);
// "Nothing new found." or "2 new findings."
std::string verdict_line(std::span<const Finding> findings);

int exit_status_of(std::span<const Finding> findings);
// Why a run without a new finding is no pass, as any hit may be one. Empty if it is.
std::string unexamined_hits(std::span<const Finding> findings, int64_t waiting);

}  // namespace tensorsift
