#include "fuzz/campaign/job_pool.h"

#include <sys/wait.h>

#include "base/text.h"
#include "base/user_error.h"
#include "fuzz/job/catalogue_runner.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

constexpr double kLongestSilence = 300;
// A job that dies this often between cases has a defect of ours in it.
constexpr int kMostUnexplainedDeaths = 5;
constexpr uint64_t kSeedStep = 7919;
// Of `--time`, what may go to the corpus of earlier runs.
constexpr double kReplayShare = 0.25;
constexpr size_t kLogTail = 8000;

}  // namespace

JobPool::JobPool(const CampaignSettings& settings, const Target& target, const Catalogue& catalogue,
                 const Examples* examples, Path corpus, HitQueue& hit_queue, TriageLink& link)
    : target_(target),
      hit_queue_(hit_queue),
      job_{.target = settings.target,
           .filter = settings.filter,
           .catalogue = std::make_shared<Catalogue>(catalogue),
           .corpus = std::move(corpus),
           .link = &link,
           .baseline_python = settings.baseline_python,
           .seed = settings.shard.seed_from(settings.seed),
           .guided = settings.guided,
           .campaign_start = Clock::now(),
           .reloads_corpus = settings.reloads_corpus,
           .is_repeatable = settings.runs && settings.jobs == 1 && !settings.reloads_corpus,
           .count = settings.jobs} {
  if (target.declines()) job_.declines = &create_shared<Declines>();
  if (examples != nullptr) {
    job_.examples = std::make_shared<Examples>(*examples);
    // Which keeps a job from the corpus, and from cases of its own.
    job_.filter.kind = CaseKind::kCatalogue;
  }
  if (settings.seconds) job_.replay_seconds = kReplayShare * *settings.seconds;
  for (int i = 0; i < settings.jobs; ++i) {
    Slot& slot = slots_.emplace_back();
    slot.index = i;
    slot.log = settings.target.scratch / ("job-" + std::to_string(i) + ".log");
    if (settings.runs) slot.status.quota = (*settings.runs + i) / settings.jobs;
    start(slot);
  }
}

void JobPool::start(Slot& slot) {
  job_.index = slot.index;
  slot.status.is_triaging = false;
  if (!slot.status.holds_batch) slot.status.note_case("");
  // It has no heartbeat while its worker imports the framework.
  slot.last_heartbeat = slot.status.heartbeat;
  slot.last_alive = after_seconds(job_.target.start_seconds);
  slot.process.emplace(
      slot.log, [&] { return run_job(job_, slot.status, coverage_); },
      // The engine runs in the job itself.
      target_.eager().is_native ? target_.memory_limit() : 0);
  job_.seed += kSeedStep;
}

// A job beats while it waits for its worker, so a silent one with a case is in the engine.
double JobPool::longest_silence(const Slot& slot) const {
  return target_.eager().is_native && slot.status.has_case() ? target_.eager().timeout_seconds
                                                             : kLongestSilence;
}

void JobPool::poll(Deadline search_end, Deadline minimizing_end) {
  const double seconds = seconds_since(std::exchange(last_poll_, Clock::now()));
  for (Slot& slot : slots_) {
    if (!slot.process) continue;
    job_seconds_ += seconds;
    triage_seconds_ += slot.status.is_triaging ? seconds : 0;
    slot.status.should_stop = Clock::now() >= search_end;
    slot.status.minimizing_end = minimizing_end;
    // In triage, each step has a timeout of its own.
    if (slot.status.heartbeat != slot.last_heartbeat || slot.status.is_triaging) {
      slot.last_heartbeat = slot.status.heartbeat;
      slot.last_alive = Clock::now();
    }
    const bool is_silent = seconds_since(slot.last_alive) > longest_silence(slot);
    if (is_silent) slot.process->kill();
    if (const std::optional<int> status = slot.process->poll())
      handle_exit(slot, *status, is_silent);
  }
}

void JobPool::handle_exit(Slot& slot, int status, bool was_silent) {
  const std::string cause = was_silent ? "no sign of life" : slot.process->cause_of_end();
  slot.process.reset();
  // A service manager signals every process at once, and no case is to blame for that.
  if (status == 0 || stop_requested()) return;
  // On a full disk it could not say why.
  target_.cache().require_room();
  const std::string log = read_tail(slot.log, kLogTail);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kJobCannotRun) throw UserError(last_line(log));
  if (slot.status.holds_batch) return start(slot);
  if (const std::string noted = slot.status.noted_case(); !noted.empty()) {
    hit_queue_.submit(
        {parse_case(noted), std::nullopt, seconds_since(job_.campaign_start), cause + "\n" + log});
    job_.crashing_cases.insert(std::hash<std::string_view>{}(noted));
  } else if (++unexplained_deaths_ >= kMostUnexplainedDeaths) {
    throw UserError("jobs keep dying between cases (" + cause + "): " + last_line(log));
  }
  if (!slot.status.should_stop || hit_queue_.pending() > 0) start(slot);
}

void JobPool::stop() {
  for (Slot& slot : slots_) slot.process.reset();
}

bool JobPool::is_working() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.process.has_value(); });
}

Tally JobPool::tally() const {
  Tally sum;
  for (const Slot& slot : slots_) sum += slot.status.tally;
  return sum;
}

Json JobPool::catalogue_reach() const {
  Json reach = {{"compiled", Json::array()}, {"not_compiled", Json::array()}};
  for (const size_t position : wanted_entries(*job_.catalogue, job_.filter)) {
    const bool was_compiled = std::ranges::any_of(
        slots_, [position](const Slot& slot) { return slot.status.compiled_entries[position]; });
    reach[was_compiled ? "compiled" : "not_compiled"].push_back(
        job_.catalogue->entries()[position].name);
  }
  return reach;
}

std::map<std::string, int> JobPool::declined_operators() const {
  std::map<std::string, int> counts;
  const auto add = [&](const std::string& name, size_t which) {
    if (job_.declines != nullptr && job_.declines->is_avoided(which))
      counts[name] = job_.declines->count(which);
  };
  for (const Operator& row : all_operators()) add(row.name, Declines::of_row(row));
  for (size_t i = 0; i < job_.catalogue->entries().size(); ++i)
    add(job_.catalogue->entries()[i].name, Declines::of_entry(i));
  return counts;
}

void JobPool::for_each_pair(const PairVisitor& visit) const {
  const std::vector<Operator>& rows = all_operators();
  for (size_t row = 0; row < rows.size(); ++row) {
    for (DType dtype : kAllDTypes) {
      JobStatus::Uses sum;
      for (const Slot& slot : slots_) {
        const JobStatus::Uses& uses = slot.status.uses_of(row, dtype);
        sum.judged += uses.judged;
        sum.refused += uses.refused;
        sum.ran_on_one_dtype |= uses.ran_on_one_dtype;
      }
      if (sum.judged + sum.refused > 0) visit(rows[row].name, std::string(name_of(dtype)), sum);
    }
  }
}

void JobPool::copy_counts_to(OperatorCounts& counts) const {
  for_each_pair([&counts](const std::string& name, const std::string& dtype, const auto& uses) {
    counts[name][dtype] = {uses.judged, uses.refused};
  });
}

DTypesByOperator JobPool::operators_that_ran() const {
  DTypesByOperator ran;
  for_each_pair([&ran](const std::string& name, const std::string& dtype, const auto& uses) {
    if (uses.ran_on_one_dtype && uses.refused == 0) ran[name].insert(dtype);
  });
  return ran;
}

}  // namespace tensorsift
