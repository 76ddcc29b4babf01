// The supervisor: it starts and restarts the jobs, and alone owns the store and the signals.
#pragma once

#include "fuzz/campaign/shard.h"
#include "fuzz/job/job.h"
#include "triage/store/campaign_store.h"
#include "triage/store/known_findings.h"

namespace tensorsift {

struct CampaignSettings {
  TargetSettings target;
  GeneratorFilter filter;
  Path file;  // If given, the search is around the inputs of this snippet file.
  Path out;
  KnownFindings known;
  Severity least_severity = Severity::kLow;  // Findings below it do not fail the run.
  Shard shard;
  std::string baseline_python;  // If given, only what is right under it is reported.
  std::optional<double> seconds;
  std::optional<double> seconds_after_finding;  // The search ends this long after its first.
  std::optional<int64_t> runs;
  uint64_t seed = 0;
  int jobs = 1;
  bool guided = true;
  bool reloads_corpus = false;  // Jobs take in what others add to it while they run.
};

struct Progress {
  std::string version;  // Of the framework.
  bool needs_compiling = false;
  bool is_searching = true;
  bool was_interrupted = false;
  bool has_unexamined_refusals = false;
  Tally tally;
  double seconds = 0;
  double cpu_seconds = 0;
  int64_t waiting_hits = 0;
  int64_t unconfirmed_hits = 0;
  int64_t untriable_hits = 0;     // On which triage itself failed.
  std::string triage_error;       // Why, for the latest.
  std::vector<Finding> findings;  // Those on the target's stages.
  std::vector<KnownVerdict> known;
  std::vector<std::string> notes;  // Further sentences for the summary.
  Json extra = Json::object();     // Further fields for `--json`.
};

struct CampaignListener {
  std::function<void(const Progress&)> on_progress;
  std::function<void(const Finding&)> on_finding;
  // Says what takes time before the search.
  std::function<void(const std::string&)> on_delay;
  // Called now and then, and may add findings to the store.
  std::function<void(CampaignStore&, Target&)> between_hits;
};

// Throws UserError if the campaign cannot run, or has shown nothing because no case was judged or
// none was compiled.
Progress run_campaign(const CampaignSettings& settings, const CampaignListener& listener);

}  // namespace tensorsift
