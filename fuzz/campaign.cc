#include "fuzz/campaign.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <list>
#include <thread>

#include "fuzz/exchange.h"
#include "reference/case_json.h"
#include "reference/errors.h"
#include "targets/text.h"

namespace tensorsift {
namespace {

constexpr double kSecondsPerMinimization = 60;
constexpr double kSecondsToStart = 300;
// After the search, triage may take this long, or half as long as the search if that is more.
constexpr double kShortestWrapUp = 45;
// A job that dies this often between cases has a defect of ours in it.
constexpr int kMostUnexplainedDeaths = 5;

double cpu_seconds_so_far() {
  double total = 0;
  for (int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      total += time.tv_sec + time.tv_usec * 1e-6;
  }
  return total;
}

struct Slot {
  Board& board = Board::create();
  Path log;
  std::optional<Process> process;
  int64_t last_heartbeat = 0;
  Clock::time_point last_alive;
};

class Supervisor {
 public:
  Supervisor(const CampaignSettings& settings, const CampaignListener& listener)
      : settings_(settings),
        listener_(listener),
        target_(settings.target),
        record_(settings.out),
        run_(begin_run("fuzz", settings.target, settings.seed)),
        triage_(target_, record_, run_, settings.known),
        exchange_(settings.out, target_) {
    triage_.on_new_finding = listener.on_finding;
  }

  Progress run() {
    try {
      // Checks the aim before any job starts.
      const Profile profile(target_.dialect(), features_of(target_), settings_.aim);
      target_.check_itself();
      triage_.replay_findings();
      exchange_.publish(triage_.failing_patterns());
      search();
      wrap_up();
    } catch (const Interrupted&) {
      was_interrupted_ = true;
    }
    for (Slot& slot : slots_) slot.process.reset();
    target_.restart();
    // The jobs' workers have become our children; their time counts once they are reaped.
    // A child that we did not start, such as the shell's `tee`, must not keep us waiting.
    for (const Deadline limit = after_seconds(0.5);
         Clock::now() < limit && waitpid(-1, nullptr, WNOHANG) >= 0;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return progress();
  }

 private:
  void search() {
    search_start_ = Clock::now();
    if (settings_.seconds) search_end_ = after_seconds(*settings_.seconds);
    for (int i = 0; i < settings_.jobs; ++i) {
      Slot& slot = slots_.emplace_back();
      slot.log = settings_.target.scratch / ("job-" + std::to_string(i) + ".log");
      if (settings_.runs) slot.board.quota = (*settings_.runs + i) / settings_.jobs;
      start(slot);
    }
    target_.while_waiting = [this] { tend(); };
    while (is_searching()) {
      if (stop_requested()) throw Interrupted{};
      if (!triage_one(Deadline::max())) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      tend();
      if (fatal_error_) throw UserError(*fatal_error_);
    }
  }

  void wrap_up() {
    const Deadline deadline =
        after_seconds(std::max(kShortestWrapUp, seconds_since(search_start_) / 2));
    while (Clock::now() < deadline && triage_one(deadline)) tend();
  }

  bool triage_one(Deadline limit) {
    return exchange_.take([&](const Hit& hit) { triage(hit, limit); });
  }

  void triage(const Hit& hit, Deadline limit) {
    try {
      // Each step costs a slow compilation, or a new worker if it still crashes.
      const bool is_dear = !hit.failure || hit.failure->divergence.kind == "crash" ||
                           target_.stage(hit.failure->stage).packs;
      triage_.process(hit,
                      std::min(limit, after_seconds(kSecondsPerMinimization * (is_dear ? 3 : 1))));
    } catch (const std::exception& error) {
      // The other hits are still worth their triage.
      ++untriable_hits_;
      write_file(record_.folder() / kUnrunnableFile,
                 error.what() + ("\n" + serialize(hit.test_case)));
    }
    if (std::set<Pattern> patterns = triage_.failing_patterns(); patterns != published_) {
      exchange_.publish(published_ = std::move(patterns));
    }
    if (settings_.seconds_after_finding &&
        std::ranges::any_of(record_.findings(), &Finding::fails_the_run))
      search_end_ = std::min(search_end_, after_seconds(*settings_.seconds_after_finding));
  }

  bool is_searching() const {
    return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.process.has_value(); });
  }

  void start(Slot& slot) {
    const JobSettings job{settings_.target, settings_.aim,
                          record_.corpus(), settings_.seed + 7919 * starts_++,
                          settings_.guided, search_start_};
    if (!slot.board.holds_batch) slot.board.note_case("");
    // It has no heartbeat while its worker imports the framework.
    slot.last_heartbeat = slot.board.heartbeat;
    slot.last_alive = after_seconds(kSecondsToStart);
    slot.process.emplace(slot.log, [&] { return run_job(job, slot.board); });
  }

  // A job beats while it waits for its worker, so a silent one with a case is in the engine.
  double longest_silence(const Slot& slot) const {
    return target_.eager().is_native && slot.board.has_case() ? target_.eager().timeout_seconds
                                                              : kSecondsToStart;
  }

  // Watches the jobs and the clock. Triage calls it too while it waits for its worker.
  void tend() {
    const bool is_time_up = Clock::now() >= search_end_;
    for (Slot& slot : slots_) {
      if (!slot.process) continue;
      slot.board.should_stop = is_time_up;
      if (slot.board.heartbeat != slot.last_heartbeat) {
        slot.last_heartbeat = slot.board.heartbeat;
        slot.last_alive = Clock::now();
      }
      if (seconds_since(slot.last_alive) > longest_silence(slot)) slot.process->kill();
      if (const std::optional<int> status = slot.process->poll()) bury(slot, *status);
    }
    if (listener_.on_progress && Clock::now() > next_report_) {
      next_report_ = after_seconds(0.25);
      listener_.on_progress(progress());
    }
  }

  void bury(Slot& slot, int status) {
    slot.process.reset();
    if (status == 0) return;
    const std::string last_words = last_line(read_file(slot.log));
    if (WIFEXITED(status) && WEXITSTATUS(status) == kJobCannotRun) {
      fatal_error_ = last_words;
      return;
    }
    if (slot.board.holds_batch) return start(slot);
    if (const std::string noted = slot.board.noted_case(); !noted.empty()) {
      exchange_.submit({parse_case(noted), std::nullopt, seconds_since(search_start_)});
    } else if (++unexplained_deaths_ >= kMostUnexplainedDeaths) {
      fatal_error_ =
          "jobs keep dying between cases (" + describe_status(status) + "): " + last_words;
      return;
    }
    if (!slot.board.should_stop) start(slot);
  }

  Progress progress() const {
    Progress now{.version = target_.version(),
                 .is_searching = is_searching(),
                 .was_interrupted = was_interrupted_,
                 .seconds = seconds_since(search_start_),
                 .cpu_seconds = cpu_seconds_so_far(),
                 .waiting_hits = static_cast<int64_t>(exchange_.pending()),
                 .unconfirmed_hits = triage_.unconfirmed_hits(),
                 .untriable_hits = untriable_hits_};
    now.tally.unrunnable = untriable_hits_;
    for (const Slot& slot : slots_) now.tally += slot.board.tally;
    std::ranges::copy_if(record_.findings(), std::back_inserter(now.findings),
                         [this](const Finding& finding) { return triage_.is_on_target(finding); });
    now.needs_compiling = std::ranges::any_of(target_.stages(), &Stage::compiles);
    return now;
  }

  const CampaignSettings& settings_;
  const CampaignListener& listener_;
  Target target_;
  Record record_;
  RunRecord run_;
  Triage triage_;
  Exchange exchange_;
  std::list<Slot> slots_;
  std::set<Pattern> published_;
  Clock::time_point search_start_ = Clock::now();
  Deadline search_end_ = Deadline::max();
  Deadline next_report_;
  uint64_t starts_ = 0;
  int unexplained_deaths_ = 0;
  int64_t untriable_hits_ = 0;
  // Not thrown where it is noticed, as that may be deep inside triage.
  std::optional<std::string> fatal_error_;
  bool was_interrupted_ = false;
};

}  // namespace

Progress run_campaign(const CampaignSettings& settings, const CampaignListener& listener) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Progress result = Supervisor(settings, listener).run();
  if (std::ranges::any_of(result.findings, &Finding::fails_the_run)) return result;
  if (result.untriable_hits > 0) {
    throw UserError("a case diverged but could not be triaged: see " +
                    (settings.out / kUnrunnableFile).string());
  }
  if (result.tally.cases == result.tally.unsupported) throw UserError("no case was judged");
  if (result.needs_compiling && result.tally.compiled == 0)
    throw UserError("no case was compiled, so nothing was shown");
  return result;
}

}  // namespace tensorsift
