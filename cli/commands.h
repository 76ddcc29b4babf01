// The commands. Each gives the exit status, and throws UserError for bad input.
#pragma once

#include "fuzz/campaign/campaign.h"

namespace tensorsift {

inline constexpr int kNothingNew = 0;
inline constexpr int kNewFinding = 1;
inline constexpr int kFaultMissed = 1;
inline constexpr int kCannotRun = 2;

struct Options {
  bool json = false;
  TargetSettings target;
  bool target_was_given = false;
  CampaignSettings campaign;
  Path known;
  KnownLimits limits;  // For the entries that `accept` adds.
  Path junit;
  Path summary;
  std::string shard;
  std::string ray;
  std::string ray_python;
  Path relay;
  bool jobs_were_given = false;
  std::vector<Path> files;  // Or the folders to merge.
  std::vector<std::string> properties;
  bool lists = false;
  bool is_short = false;
  std::vector<std::string> faults;
  Path out;
  int64_t count = 0;
  bool checks_rows = false;
  bool explains = false;
  double minimize_seconds = 300;
};

int fuzz_command(const Options& options);
int ray_command(const Options& options);
int node_command(const Options& options);
int verify_command(const Options& options);
int report_command(const Options& options);
int merge_command(const Options& options);
int prune_command(const Options& options);
int selftest_command(const Options& options);
int accept_command(const Options& options);
int generate_command(const Options& options);
int replay_command(const Options& options);
int minimize_command(const Options& options);
int check_command(const Options& options);
int targets_command(const Options& options);
int ops_command(const Options& options);
int faults_command(const Options& options);

}  // namespace tensorsift
