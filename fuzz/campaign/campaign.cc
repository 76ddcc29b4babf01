#include "fuzz/campaign/campaign.h"

#include <absl/strings/str_join.h>

#include <thread>

#include "base/text.h"
#include "base/user_error.h"
#include "fuzz/campaign/job_pool.h"
#include "fuzz/campaign/lost_operators.h"
#include "reference/language/case_json.h"
#include "targets/snippet_file.h"
#include "triage/baseline.h"
#include "triage/report/report.h"
#include "triage/store/merge.h"

namespace tensorsift {
namespace {

// After `--time`, triage may take this long, or half as long again if that is more.
constexpr double kShortestWrapUp = 45;
// Of that time, what may go to minimizing. The rest is for the reproducer.
constexpr double kMinimizingShare = 0.7;
constexpr double kSecondsBetweenSamples = 0.25;
constexpr double kSecondsBetweenSaves = 2;
constexpr std::chrono::milliseconds kIdlePause{3};
constexpr size_t kMostNamedOperators = 8;
constexpr const char* kNothingJudged = "no case was judged";

// Why a campaign without a new finding has shown nothing. Empty if it has.
std::string shortfall_of(const Progress& result, const CampaignSettings& settings,
                         const Target& target) {
  const Path& folder = settings.out;
  if (std::ranges::any_of(result.findings, &Finding::fails_the_run)) return "";
  if (result.untriable_hits > 0)
    return "a case diverged but could not be triaged: " + result.triage_error + "; see " +
           (folder / kUnrunnableFile).string();
  if (result.has_unexamined_refusals)
    return "interrupted: an operator that ran before was refused, and not examined";
  const std::string prefix = result.was_interrupted ? "interrupted: " : "";
  if (result.tally.cases == result.tally.unsupported) return prefix + kNothingJudged;
  if (target.has_upstream() && result.tally.reached == 0)
    return prefix + "the backend ran no graph, so nothing was shown";
  if (result.needs_compiling && result.tally.compiled == 0)
    return prefix + "no case was compiled, so nothing was shown";
  if (!settings.file.empty() && result.tally.reached <= result.tally.inconclusive)
    return prefix + "most runs of f were not judged; `replay` of the file says why";
  return "";
}

// A full disk or a kill can cut a file of the corpus short. That is no reason to stop, as the jobs
// pass over it and find its like again.
std::vector<std::string> notes_on(const Path& corpus) {
  std::vector<Path> damaged = files_under(corpus);
  std::erase_if(damaged, [&corpus](const Path& file) {
    return Json::accept(read_tail(corpus / file, JobStatus::kLargestCase));
  });
  if (damaged.empty()) return {};
  return {(corpus / damaged[0]).string() + " is damaged, and was passed over" +
          (damaged.size() > 1 ? ", as were " + std::to_string(damaged.size() - 1) + " more" : "")};
}

Examples examples_in(Target& target, const CampaignSettings& settings) try {
  const GeneratorFilter& filter = settings.filter;
  if (filter.kind != CaseKind::kBoth || !filter.operators.empty() || !filter.dtypes.empty() ||
      filter.length > 0)
    throw UserError("it takes no --kind, --ops, --dtypes or --length");
  if (std::ranges::none_of(target.stages(), &Stage::compiles))
    throw UserError("it is compared with eager, and so needs a stage that compiles");
  const LoadedFile file = load_file(target, settings.file).front();
  if (!file.stage.empty()) throw UserError("to be varied, a script needs f and inputs");
  return read_examples(target, file.source.text, "f of " + settings.file.filename().string());
} catch (const UserError& error) {
  throw UserError(with_name(settings.file, error.what()));
}

// Leaves the run's row and the report, and throws `problem`.
[[noreturn]] void give_up(CampaignStore& store, RunRecord& run, const std::string& problem) {
  if (run.status != RunStatus::kInterrupted) run.status = RunStatus::kFailed;
  run.extra["problem"] = problem;
  try {
    store.save(run);
    write_report(store);
  } catch (const std::exception& error) {
    if (error.what() != problem) throw UserError(problem + "; and " + error.what());
  }
  throw UserError(problem);
}

class Supervisor {
 public:
  Supervisor(const CampaignSettings& settings, const CampaignListener& listener, Target& target,
             const Catalogue& catalogue, const Examples* examples, RunRecord& run)
      : settings_(settings),
        listener_(listener),
        target_(target),
        catalogue_(catalogue),
        examples_(examples),
        run_(run),
        store_(settings.out),
        triage_(target_, store_, run_, settings.known),
        hit_queue_(settings.out, target_),
        link_(settings.target.scratch) {
    triage_.on_new_finding = listener.on_finding;
  }

  Progress run() {
    std::string problem;
    try {
      prepare();
      search();
      report_lost_operators(target_, triage_, suspects(), seconds_since(search_start_));
      run_.status = RunStatus::kFinished;
    } catch (const Interrupted&) {
      run_.status = RunStatus::kInterrupted;
    } catch (const std::exception& error) {
      problem = error.what();
    }
    if (jobs_) jobs_->stop();
    target_.restart();
    Progress result = progress();
    baseline_.reset();
    add_catalogue_reach(result);
    add_declines(result);
    result.cpu_seconds = cpu_seconds_so_far();
    note(result);
    if (jobs_) run_.extra[kRanField] = RanOperators{eager_stage(), jobs_->operators_that_ran()};
    result.has_unexamined_refusals = result.was_interrupted && !suspects().empty();
    if (problem.empty()) problem = shortfall_of(result, settings_, target_);
    if (!problem.empty()) give_up(store_, run_, problem);
    store_.save(run_);
    return result;
  }

 private:
  void prepare() {
    run_.describe(target_);
    store_.save(run_);
    if (!settings_.baseline_python.empty()) {
      baseline_.emplace(target_, store_, settings_.baseline_python);
      triage_.admits = baseline_->target().keeping_to(InBaseline::kRight);
    }
    notes_ = notes_on(store_.corpus());
    target_.check_itself();
    if (listener_.on_delay && !store_.findings().empty())
      listener_.on_delay("resuming " + store_.folder().string() + ": replaying its findings");
    if (listener_.on_delay && !run_.known.empty())
      listener_.on_delay("replaying the known findings");
    triage_.replay_findings();
    if (baseline_) baseline_->review_findings();
    publish();
    // The jobs have their own.
    target_.restart();
    if (baseline_) baseline_->target().stop_worker();
  }

  void search() {
    search_start_ = Clock::now();
    if (const std::optional<double> seconds = settings_.seconds) {
      search_end_ = after_seconds(*seconds);
      const double wrap_up = std::max(kShortestWrapUp, *seconds / 2);
      minimizing_end_ = after_seconds(*seconds + kMinimizingShare * wrap_up);
      triage_end_ = after_seconds(*seconds + wrap_up);
    }
    jobs_.emplace(settings_, target_, catalogue_, examples_, store_.corpus(), hit_queue_, link_);
    while (jobs_->is_working() && Clock::now() < triage_end_) {
      if (stop_requested()) throw Interrupted{};
      const bool was_asked =
          link_.answer_jobs([this](const JobResult& result) { return record(result); });
      poll();
      if (!was_asked) std::this_thread::sleep_for(kIdlePause);
    }
    jobs_->stop();
  }

  void add_catalogue_reach(Progress& result) const {
    if (!catalogue_.problem.empty()) result.notes.push_back(catalogue_.problem);
    if (!jobs_ || catalogue_.entries().empty()) return;
    Json& reach = result.extra[kCatalogueField] = jobs_->catalogue_reach();
    reach["problem"] = catalogue_.problem;
    const size_t compiled = reach["compiled"].size();
    result.notes.push_back(std::to_string(compiled) + " of " +
                           std::to_string(compiled + reach["not_compiled"].size()) +
                           " names in the catalogue reached a compiler");
  }

  void add_declines(Progress& result) const {
    if (!jobs_ || !target_.declines()) return;
    const std::map<std::string, int> counts = jobs_->declined_operators();
    result.extra["declined_operators"] = counts;
    if (result.tally.declined == 0) return;
    std::vector<std::string> names;
    names.reserve(counts.size());
    for (const auto& [name, count] : counts) names.push_back(name);
    if (names.size() > kMostNamedOperators) {
      names.resize(kMostNamedOperators);
      names.push_back("and " + std::to_string(counts.size() - names.size()) + " more");
    }
    const std::string who =
        target_.has_upstream() ? "The backend" : target_.full_name(target_.stages().back().name);
    result.notes.push_back(who + " declined " + std::to_string(result.tally.declined) +
                           " of the cases" +
                           (names.empty() ? "" : "; avoided: " + absl::StrJoin(names, ", ")));
  }

  std::string eager_stage() const {
    return Path(target_.full_name(target_.eager().name)).filename();
  }

  DTypesByOperator suspects() const {
    OperatorCounts counts;
    if (jobs_) jobs_->copy_counts_to(counts);
    return suspect_operators(operators_that_ran(settings_.known, eager_stage(), target_.version()),
                             counts);
  }

  // Gives the id of the finding, if it is new.
  std::string record(const JobResult& result) {
    const Hit hit = HitQueue::read(result.hit);
    Triage::Recorded recorded;
    if (result.error.empty()) {
      Triage& triage =
          result.folder == InBaseline::kRight ? triage_ : baseline_->triage_of(result.folder);
      recorded = triage.record(hit, result.outcome, result.staging);
    } else {
      ++untriable_hits_;
      triage_error_ = first_line(result.error);
      write_file(store_.folder() / kUnrunnableFile, result.error + "\n" + serialize(hit.test_case));
    }
    hit_queue_.drop(result.hit);
    // Before the job goes on, or its next cases would depend on timing.
    publish();
    if (settings_.seconds_after_finding &&
        std::ranges::any_of(store_.findings(), &Finding::fails_the_run))
      search_end_ = std::min(search_end_, after_seconds(*settings_.seconds_after_finding));
    return recorded.is_new ? *recorded.id : "";
  }

  void publish() {
    Bulletin bulletin;
    const auto add = [&bulletin](InBaseline verdict, const Triage& triage) {
      bulletin.folders[verdict] = {triage.store().folder(), triage.run_id(),
                                   triage.store().findings()};
      bulletin.costly_patterns.merge(triage.costly_patterns());
    };
    add(InBaseline::kRight, triage_);
    for (const InBaseline verdict : {InBaseline::kWrong, InBaseline::kUnsupported}) {
      if (baseline_) add(verdict, baseline_->triage_of(verdict));
    }
    link_.publish(std::move(bulletin));
  }

  // Watches the jobs and the clock.
  void poll() {
    jobs_->poll(search_end_, minimizing_end_);
    if (Clock::now() < next_sample_) return;
    next_sample_ = after_seconds(kSecondsBetweenSamples);
    target_.enforce_cache_limit();
    if (listener_.between_hits) {
      listener_.between_hits(store_, target_);
      publish();
    }
    const Progress now = progress();
    note(now);
    if (listener_.on_progress) listener_.on_progress(now);
    if (Clock::now() < next_save_) return;
    next_save_ = after_seconds(kSecondsBetweenSaves);
    store_.save(run_);
  }

  Progress progress() const {
    Progress now{.version = target_.version(),
                 .needs_compiling = std::ranges::any_of(target_.stages(), &Stage::compiles),
                 .is_searching = jobs_ && jobs_->is_working(),
                 .was_interrupted = run_.status == RunStatus::kInterrupted,
                 .tally = jobs_ ? jobs_->tally() : Tally{},
                 .seconds = seconds_since(search_start_),
                 .cpu_seconds = cpu_seconds_so_far(),
                 .waiting_hits = static_cast<int64_t>(hit_queue_.pending()),
                 .unconfirmed_hits = run_.unconfirmed_hits,
                 .untriable_hits = untriable_hits_,
                 .triage_error = triage_error_,
                 .known = run_.known,
                 .notes = notes_};
    now.tally.unrunnable += untriable_hits_;
    now.extra["coverage"] = jobs_ ? jobs_->coverage() : 0;
    now.extra["triage_share"] =
        jobs_ && jobs_->job_seconds() > 0 ? jobs_->triage_seconds() / jobs_->job_seconds() : 0;
    std::ranges::copy_if(store_.findings(), std::back_inserter(now.findings),
                         [this](const Finding& finding) { return triage_.is_on_target(finding); });
    // The store goes by the run that last checked a finding, which need not be this one.
    for (Finding& finding : now.findings)
      finding.is_upstream = run_.upstream.contains(finding.stage);
    waive_below(settings_.least_severity, now.findings);
    if (baseline_) {
      now.extra["baseline"] = baseline_->summary();
      now.notes.push_back(baseline_text(now.extra["baseline"]));
    }
    return now;
  }

  // Brings the run's row up to date, in memory.
  void note(const Progress& now) {
    run_.seconds = now.seconds;
    run_.cpu_seconds = now.cpu_seconds;
    run_.tally = now.tally;
    run_.extra.update(now.extra);
    run_.extra["untriaged_hits"] = now.waiting_hits;
    if (!jobs_) return;
    jobs_->copy_counts_to(run_.operators);
    run_.add_sample(
        {now.seconds, now.tally.cases, jobs_->coverage(), count_failing_causes(now.findings)});
  }

  const CampaignSettings& settings_;
  const CampaignListener& listener_;
  Target& target_;
  const Catalogue& catalogue_;
  const Examples* examples_;
  RunRecord& run_;
  CampaignStore store_;
  Triage triage_;
  HitQueue hit_queue_;
  TriageLink link_;
  std::optional<Baseline> baseline_;
  std::optional<JobPool> jobs_;
  Clock::time_point search_start_ = Clock::now();
  Deadline search_end_ = Deadline::max();
  Deadline minimizing_end_ = Deadline::max();
  Deadline triage_end_ = Deadline::max();
  Deadline next_sample_;
  Deadline next_save_;
  int64_t untriable_hits_ = 0;
  std::string triage_error_;
  std::vector<std::string> notes_;
};

}  // namespace

Progress run_campaign(const CampaignSettings& settings, const CampaignListener& listener) {
  RunRecord run = begin_run("fuzz", settings.target, settings.seed);
  if (settings.shard.count > 1) run.extra["shard"] = settings.shard.text();
  std::optional<Target> target;
  Catalogue catalogue;
  std::optional<Examples> examples;
  try {
    target.emplace(settings.target);
    // Checks the filter before the folder is touched.
    profile_for(*target, settings.filter);
    if (settings.file.empty()) {
      catalogue = catalogue_for(*target, settings.filter);
    } else {
      examples = examples_in(*target, settings);
    }
  } catch (const Interrupted&) {
    CampaignStore store(settings.out);
    run.status = RunStatus::kInterrupted;
    give_up(store, run, std::string("interrupted: ") + kNothingJudged);
  }
  return Supervisor(settings, listener, *target, catalogue, examples ? &*examples : nullptr, run)
      .run();
}

}  // namespace tensorsift
