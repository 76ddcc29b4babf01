#include "fuzz/campaign/selftest.h"

#include <sched.h>

#include <list>
#include <thread>

#include "base/text.h"
#include "base/user_error.h"

namespace tensorsift {
namespace {

// The job and its worker inherit this.
void keep_to_core(int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  sched_setaffinity(0, sizeof(cores), &cores);
}

// The body of a child process, whose last line of output is its result.
int search(const CampaignSettings& settings, int core) try {
  keep_to_core(core);
  make_folder(settings.target.scratch);
  Progress progress = run_campaign(settings, {});
  std::erase_if(progress.findings, [](const Finding& finding) { return !finding.fails_the_run(); });
  TargetSettings without_fault = settings.target;
  without_fault.fault.clear();
  Target sound(without_fault);
  const CampaignStore store(settings.out, CampaignStore::Access::kRead);
  const size_t strays = std::erase_if(progress.findings, [&](const Finding& finding) {
    return first_failure(sound, store.stored_case(finding)).has_value();
  });
  const std::vector<Cause> causes = causes_of(progress.findings);
  const Finding first = causes.empty() ? Finding{} : causes[0].finding;
  const Json result = {
      progress.tally.cases, progress.findings.size(), strays, first.first_seen_seconds, first.stage,
      first.pass,           first.statements};
  dprintf(STDOUT_FILENO, "\n%s\n", result.dump().c_str());
  return 0;
} catch (const std::exception& error) {
  dprintf(STDOUT_FILENO, "\n%s\n", error.what());
  return 1;
}

struct Lane {
  int core;
  const FaultDescription* fault = nullptr;
  Path scratch;
  std::optional<Process> process;

  Path log() const { return scratch.string() + ".log"; }

  void start(CampaignSettings settings, const FaultDescription& next) {
    fault = &next;
    settings.jobs = 1;
    settings.target.fault = next.name;
    // A GPU would only slow the search for a fault of the CPU.
    if (settings.target.device.empty()) settings.target.device = next.device;
    settings.out /= next.name;
    scratch = settings.target.scratch /= next.name;
    if (CampaignStore::exists_in(settings.out))
      throw UserError(settings.out.string() + " holds a campaign, and a self-test starts afresh");
    process.emplace(log(), [&] { return search(settings, core); });
  }

  FaultResult result(int status) const {
    const std::string line = last_line(read_file(log()));
    if (status != 0)
      return {.fault = *fault, .error = line.empty() ? describe_status(status) : line};
    const Json json = Json::parse(line);
    return {*fault, json[0], json[1], json[2], json[3], json[4], json[5], json[6]};
  }
};

}  // namespace

void run_selftest(const CampaignSettings& settings, std::span<const FaultDescription> faults,
                  const std::function<void(const FaultResult&)>& on_result) {
  const std::vector<int> cores = usable_cores();
  std::list<Lane> lanes;
  for (int i = 0; i < settings.jobs; ++i) lanes.emplace_back().core = cores[i % cores.size()];
  for (size_t started = 0, ended = 0; ended < faults.size();) {
    if (stop_requested()) throw Interrupted{};
    for (Lane& lane : lanes) {
      if (const std::optional<int> status = lane.process ? lane.process->poll() : std::nullopt) {
        lane.process.reset();
        ++ended;
        on_result(lane.result(*status));
      }
      if (!lane.process && started < faults.size()) lane.start(settings, faults[started++]);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace tensorsift
