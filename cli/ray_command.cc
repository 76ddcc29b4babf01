// `fuzz --ray`: the hub, which keeps the campaign's folder, and what each node runs.
//
// The hub shares a folder with its launcher, fuzz/cluster/python/run_on_ray.py:
//   plan.json     what to run        files/     what that command reads
//   in/, out/     parcels            backlog/   a parcel of waiting hits, for shard 1
//   stop          there after Ctrl-C
//   status.json   how the shards fare
//   problem       why the launcher gave up
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <sys/prctl.h>

#include <csignal>
#include <thread>

#include "base/text.h"
#include "base/user_error.h"
#include "cli/combining.h"
#include "cli/conclusion.h"
#include "cli/output.h"
#include "fuzz/cluster/relay.h"
#include "targets/native/native_engine.h"
#include "triage/report/report.h"

namespace tensorsift {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsToJoin = 120;
// A little more than the launcher gives the nodes.
constexpr double kSecondsToStop = 3;
constexpr const char* kKnownFile = "known.toml";
// A waiting hit that a node has been given. It is still a waiting hit if that node never finishes.
constexpr const char* kLent = ".lent";
// A node's exit status if it did not finish its share. The launcher takes it for lost.
constexpr int kNodeStopped = 3;

bool needs_gpu(const TargetSettings& target) {
  return target.device == "cuda" || (target.device.empty() && (device_of(target.name) == "cuda" ||
                                                               fault_needs_gpu(target.fault)));
}

// A node has another working folder. A bare name is left to its PATH.
std::string program_path(const std::string& program) {
  return Path(program).has_parent_path() ? fs::absolute(program).string() : program;
}

// The launcher adds the shard, and its share of the jobs, the runs and the time.
std::vector<std::string> node_arguments(const Options& options) {
  const TargetSettings& target = options.target;
  const CampaignSettings& campaign = options.campaign;
  std::vector<std::string> arguments = {fs::read_symlink("/proc/self/exe"), "fuzz"};
  const auto add = [&arguments](const char* flag, const std::string& value) {
    if (!value.empty()) arguments.push_back(absl::StrCat(flag, "=", value));
  };
  const bool is_file = names_an_adapter(target.name);
  add("--target", is_file ? fs::absolute(target.name).string() : target.name);
  add("--python", program_path(target.python));
  add("--baseline-python", program_path(campaign.baseline_python));
  // The engine would use any GPU that it finds, also one that Ray has given to someone else.
  add("--device", needs_gpu(target) ? "cuda" : "cpu");
  add("--fault", target.fault);
  if (target.timeout_seconds) add("--timeout", absl::StrCat(*target.timeout_seconds));
  add("--start-timeout", absl::StrCat(target.start_seconds));
  add("--memory", absl::StrCat(target.memory_megabytes, "MB"));
  add("--cache", absl::StrCat(target.cache_megabytes, "MB"));
  for (const auto& [key, value] : target.options) add("--option", absl::StrCat(key, "=", value));
  for (const Path& folder : target.import_folders) add("--import-folder", folder);
  if (target.options.contains("backend")) add("--import-folder", fs::current_path());
  add("--seed", std::to_string(campaign.seed));
  if (campaign.filter.kind != CaseKind::kBoth) add("--kind", name_of(campaign.filter.kind));
  if (campaign.filter.length > 0) add("--length", std::to_string(campaign.filter.length));
  add("--ops", absl::StrJoin(campaign.filter.operators, ","));
  add("--dtypes", absl::StrJoin(campaign.filter.dtypes, ","));
  if (!options.known.empty()) add("--known", kKnownFile);
  add("--min-severity", name_of(campaign.least_severity));
  if (!campaign.guided) arguments.emplace_back("--blind");
  if (!campaign.file.empty()) arguments.push_back(fs::absolute(campaign.file));
  return arguments;
}

Json plan_of(const Options& options) {
  Json plan = {{"address", options.ray},
               {"command", node_arguments(options)},
               {"needs_gpu", needs_gpu(options.target)}};
  if (options.campaign.seconds) plan["seconds"] = *options.campaign.seconds;
  if (options.campaign.runs) plan["runs"] = *options.campaign.runs;
  if (options.jobs_were_given) plan["jobs"] = options.campaign.jobs;
  return plan;
}

class Hub {
 public:
  explicit Hub(const Options& options)
      : options_(options),
        known_(read_known_findings(options.known)),
        folder_(options.target.scratch / "ray"),
        store_(options.out),
        first_run_(store_.runs().size()),
        relay_(folder_, Relay::Role::kHub),
        targets_(options) {}

  Progress run() {
    prepare();
    const std::string python =
        options_.ray_python.empty() ? default_python("ray") : options_.ray_python;
    Process launcher(
        Command{.arguments = {python, install_prefix() / "share/tensorsift/run_on_ray.py", folder_},
                .log = folder_ / "log"});
    follow(launcher);
    const std::optional<int> exit = launcher.poll();
    launcher.kill();
    take_news();
    settle_backlog();

    const Progress result = progress();
    std::string problem;
    if (exit.value_or(0) != 0 && !stop_requested()) {
      problem = fs::exists(folder_ / "problem")
                    ? read_file(folder_ / "problem")
                    : "the Ray launcher ended with " + describe_status(*exit) + ": " +
                          last_line(read_file(folder_ / "log"));
    } else if (exit_status_of(result.findings) == kNothingNew &&
               result.tally.cases == result.tally.unsupported) {
      problem = "no case was judged";
    }
    if (problem.empty()) return result;
    if (!store_.runs().empty()) write_report(store_);
    throw UserError(problem);
  }

 private:
  void prepare() {
    write_file(folder_ / "plan.json", plan_of(options_).dump());
    make_folder(folder_ / "files");
    if (!options_.known.empty())
      write_file(folder_ / "files" / kKnownFile, read_file(options_.known));
    relay_.send(store_);
    const Path waiting = store_.folder() / "waiting";
    const CampaignStore backlog(folder_ / "backlog");
    for (Path hit : files_under(waiting)) {
      const Path found = waiting / hit;
      if (hit.extension() == kLent) hit.replace_extension();
      const Path copy = backlog.folder() / "waiting" / hit;
      make_folder(copy.parent_path());
      write_file(copy, read_file(found));
      fs::rename(found, lent_.emplace_back((waiting / hit).concat(kLent)));
    }
  }

  // Those that shard 1 had no time for have come back under their own names.
  void settle_backlog() {
    const Json finished = status_.value("finished", Json::array());
    const bool is_settled = std::count(finished.begin(), finished.end(), 1) > 0;
    for (const Path& hit : lent_) {
      std::error_code gone;
      if (is_settled) {
        fs::remove(hit, gone);
      } else {
        fs::rename(hit, Path(hit).replace_extension(), gone);
      }
    }
  }

  void follow(Process& launcher) {
    const Deadline join_by = after_seconds(kSecondsToJoin);
    while (!launcher.poll() && !stop_requested()) {
      take_news();
      relay_.send(store_);
      if (status_.empty() && Clock::now() > join_by)
        throw UserError("the Ray cluster at " + options_.ray + " does not answer");
      Progress now = progress();
      now.is_searching = true;
      line_.show(now);
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    write_file(folder_ / "stop", "");
    for (const Deadline limit = after_seconds(kSecondsToStop);
         !launcher.poll() && !status_.empty() && Clock::now() < limit;) {
      take_news();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

  void take_news() {
    std::vector<std::string> changed;
    try {
      changed = relay_.receive(store_, std::ref(targets_));
    } catch (const Interrupted&) {
      // The parcel is still there, and is merged next time without running anything.
      return;
    }
    // A finding that a known one covers may have come from a node that had not met that one.
    if (!known_.entries.empty() && !changed.empty() && options_.campaign.baseline_python.empty())
      apply_known(store_, known_);
    for (const std::string& id : changed) {
      const Finding& finding = *store_.find(id);
      if (finding.state != FindingState::kFixed && announced_.insert(id).second)
        line_.announce(finding);
    }
    if (!fs::exists(folder_ / "status.json")) return;
    const size_t told = losses().size();
    status_ = Json::parse(read_file(folder_ / "status.json"));
    const std::vector<std::string> all = losses();
    for (const std::string& loss : std::span(all).subspan(told)) {
      line_.clear();
      absl::FPrintF(stderr, "%s\n", loss);
    }
  }

  std::vector<std::string> losses() const {
    return status_.value("losses", std::vector<std::string>());
  }

  Progress progress() const {
    Progress sum = sum_of_runs(store_, first_run_, known_);
    // The folder's other findings are on other targets.
    const auto runs = std::span(store_.runs()).subspan(first_run_);
    std::erase_if(sum.findings, [&runs](const Finding& finding) {
      return std::ranges::none_of(runs, [&finding](const RunRecord& run) {
        return run.id == finding.checked_in || finding.hits_by_run.contains(run.id);
      });
    });
    waive_below(options_.campaign.least_severity, sum.findings);
    sum.seconds = seconds_since(start_);
    sum.was_interrupted = stop_requested();
    const int shards = status_.value("shards", 0);
    sum.extra["ray"] = {{"shards", shards}, {"lost", losses().size()}};
    sum.notes.push_back("Ran " + counted(shards, "shard") + " on Ray");
    std::ranges::copy(losses(), std::back_inserter(sum.notes));
    std::ranges::copy(targets_.notes(), std::back_inserter(sum.notes));
    return sum;
  }

  const Options& options_;
  KnownFindings known_;
  Path folder_;
  CampaignStore store_;
  size_t first_run_;
  Relay relay_;
  TargetsOnDemand targets_;
  ProgressLine line_;
  Json status_ = Json::object();
  std::vector<Path> lent_;
  std::set<std::string> announced_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

int ray_command(const Options& options) {
  if (!options.shard.empty()) throw UserError("--ray makes its own shards: leave out --shard");
  const Progress result = Hub(options).run();
  return conclude("fuzz", options, result, case_counts(result));
}

int node_command(const Options& options) {
  // Ray kills its worker outright when the node or the hub goes away.
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  CampaignSettings settings = campaign_settings(options);
  settings.out = options.target.scratch / "campaign";
  settings.reloads_corpus = settings.guided;
  Relay relay(options.relay, Relay::Role::kNode);
  {
    // What the hub knows comes first, so that the campaign resumes from it.
    CampaignStore store(settings.out);
    relay.receive(store, [](const Finding&, const CampaignStore&) { return nullptr; });
  }
  // Sending only reads the store, so it can go on during a long minimization.
  const CampaignStore* open_store = nullptr;
  const CampaignListener listener{
      .on_progress =
          [&](const Progress&) {
            if (open_store != nullptr) relay.send(*open_store);
          },
      .between_hits =
          [&](CampaignStore& store, Target& target) {
            open_store = &store;
            relay.receive(store,
                          [&target](const Finding&, const CampaignStore&) { return &target; });
          }};
  std::optional<std::string> problem;
  try {
    run_campaign(settings, listener);
  } catch (const std::exception& error) {
    problem = error.what();
  } catch (const Interrupted&) {
    problem = "interrupted";
  }
  relay.send_last(CampaignStore(settings.out, CampaignStore::Access::kRead));
  if (stop_requested()) return kNodeStopped;
  if (problem) throw UserError(*problem);
  return kNothingNew;
}

}  // namespace tensorsift
