#include "fuzz/job/job.h"

#include <absl/strings/str_cat.h>
#include <unistd.h>

#include "base/user_error.h"
#include "fuzz/job/case_source.h"
#include "fuzz/job/catalogue_runner.h"
#include "fuzz/job/device_batches.h"
#include "fuzz/job/example_runner.h"
#include "fuzz/job/python_runner.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                   int (*test)(const uint8_t* data, size_t size));

namespace tensorsift {
namespace {

// Shares of a job's time on a real framework; the rest goes to the cases that libFuzzer picks.
constexpr double kEagerShare = 0.06;
constexpr double kPackedShare = 0.6;
// Of all the time, triage included: the first, or the second where the target ends at a tracer. The
// other shares are of the rest of the search.
constexpr double kCatalogueShare = 0.85;
constexpr double kCatalogueShareOnTracers = 0.1;
// A backend is likeliest to have the everyday operators, on which the reference's packs are dense.
constexpr double kCatalogueShareIfEveryday = 0.6;
constexpr double kEagerShareWithoutCompilers = 0.6;
// The same for batches on the engine's GPU.
constexpr double kDeviceShare = 0.5;
// Packs and batches get more if there are to be no snippets.
constexpr double kShareOfPrograms = 0.85;
// Of the guided cases, those that also run alone on a stage that packs. Packing can hide a bug that
// needs the whole graph.
constexpr int kAlonePercent = 12;
// A snippet needs the worker, and takes about four times as long as a program that does not.
constexpr int kSnippetPercentBesideNative = 30;
// A repeatable job goes by these rough costs of a case in place of the clock.
constexpr double kEagerCost = 1;
constexpr double kCompiledCost = 30;
constexpr double kPackedCost = 100;
// Of the new cases of the grammar, those whose coverage is taken, which slows a tracer down.
constexpr int kWatchedPythonPercent = 10;
constexpr int kFewUnrunnable = 3;

bool is_passed_over(const Target& target, const Stage& stage) {
  return target.is_focused() && !target.is_leaf(stage);
}

class Job {
 public:
  Job(const JobSettings& settings, JobStatus& status, Coverage& coverage)
      : settings_(settings),
        status_(status),
        coverage_(coverage),
        target_(settings.target),
        profile_(profile_for(target_, settings.filter)),
        hits_(target_, status, settings),
        runner_(target_, profile_, status, hits_, settings),
        python_runner_(target_, profile_, status, hits_, settings.seed + 4),
        batches_(runner_, settings.seed),
        catalogue_runner_(runner_, status, hits_, settings),
        example_runner_(runner_, status, hits_, settings),
        device_batches_(runner_, status, settings.seed + 2),
        source_(profile_, settings, target_.eager().is_native),
        choices_(settings.seed + 3) {
    target_.runs_in_process = true;
    // A first batch on eager alone would be all of a short run.
    if (settings.is_repeatable) spent_on_eager_ = kCompiledCost;
    if (target_.eager().is_native) profile_.snippet_percent = kSnippetPercentBesideNative;
    target_.while_waiting = [this] {
      ++status_.heartbeat;
      if (status_.should_stop && !status_.is_triaging) throw Interrupted{};
    };
  }

  // Whether the input is worth keeping.
  bool test(std::string_view input) try {
    device_batches_.trace_lost_batch();
    // Hits of an earlier run, or of a job that has died.
    if (!has_generated_) triage();
    if (has_generated_) run_due_batches();
    if (runner_.is_done()) throw Interrupted{};
    if (!has_generated_) return replay(input);
    return (source_.made(input) || is_ours(input)) && examine(input);
  } catch (const std::runtime_error& error) {
    note_unrunnable(error);
    return false;
  }

  // Writes a mutation of `first`, or a cross with `second`, to `out`.
  size_t next_input(std::string_view first, std::string_view second, std::span<uint8_t> out) {
    if (!std::exchange(has_generated_, true)) first_started_ = started_ = Clock::now();
    // Here, as within a test libFuzzer would credit their coverage to its input.
    run_due_device_batches();
    triage();
    return source_.next_input(first, second, out);
  }

  // The search is over, perhaps in the middle of a case.
  void finish() {
    leave_case();
    if (!stop_requested()) hits_.examine_waiting_hits(true);
  }

 private:
  // It goes first: until a hit is a finding, the search keeps running into it. Gives what it cost.
  double triage() {
    const Clock::time_point start = Clock::now();
    hits_.examine_waiting_hits();
    if (std::optional<std::set<Pattern>> known = hits_.fresh_patterns()) {
      catalogue_runner_.steer(*known);
      runner_.steer(*std::move(known));
    }
    // The shares of the search are of its own time.
    started_ += Clock::now() - start;
    return settings_.is_repeatable ? 0 : seconds_since(start);
  }

  void note_unrunnable(const std::runtime_error& error) {
    // One bad case must not end a campaign, but a worker that fails on most must.
    if (++status_.tally.unrunnable > kFewUnrunnable + status_.tally.cases / 10)
      throw UserError(error.what());
    write_file(settings_.corpus.parent_path() / kUnrunnableFile,
               error.what() + ("\n" + status_.noted_case()));
    leave_case();
  }

  void leave_case() {
    status_.note_case("");
    status_.holds_batch = false;
    target_.on_coverage = nullptr;
  }

  // Whether this job is the one to run a file of the corpus.
  bool is_ours(std::string_view stored) const {
    const size_t hash = std::hash<std::string_view>{}(stored);
    return hash % settings_.count == settings_.index && !settings_.crashing_cases.contains(hash);
  }

  bool replay(std::string_view stored) {
    const bool is_time_up =
        settings_.replay_seconds && status_.replay_seconds > *settings_.replay_seconds;
    if (is_time_up || !is_ours(stored)) return false;
    const Clock::time_point start = Clock::now();
    const bool is_kept = examine(stored);
    status_.replay_seconds += seconds_since(start);
    return is_kept;
  }

  bool examine(std::string_view input) {
    const std::optional<Case> test_case = source_.decode(input);
    if (!test_case || profile_.kind == CaseKind::kCatalogue ||
        (profile_.kind == CaseKind::kPrograms && !test_case->is_program()) ||
        (profile_.kind == CaseKind::kPython && !test_case->is_python()))
      return false;
    status_.note_case(input);
    reported_.clear();
    const bool is_watched =
        !test_case->is_python() || !source_.made(input) || choices_.percent(kWatchedPythonPercent);
    if (settings_.guided && is_watched)
      target_.on_coverage = [this](std::string_view words) { reported_ += words; };
    const int64_t cases_before = status_.tally.cases;
    const bool ran_well =
        test_case->is_python() ? python_runner_.run(*test_case) : run_modelled(input, *test_case);
    // Running the corpus again does not use up `--runs`.
    if (!has_generated_ && status_.quota >= 0) status_.quota += status_.tally.cases - cases_before;
    leave_case();
    const bool is_expensive = !target_.eager().is_native && target_.stages().size() > 1;
    if (has_generated_) cost_ += is_expensive ? kCompiledCost : kEagerCost;
    if (!ran_well) return false;
    credit_to_libfuzzer(reported_);
    const std::vector<uint32_t> edges = Coverage::edges_of_case(reported_);
    source_.note_edges(*test_case, edges);
    // What another job has reached is in the corpus already.
    return coverage_.add_all(edges) || !source_.made(input);
  }

  bool run_modelled(std::string_view input, const Case& test_case) {
    std::optional<Trial> trial = runner_.begin(test_case);
    if (!trial) return false;
    run_stages(*trial);
    runner_.end(*trial);
    if (trial->failure() || trial->refused_call()) return false;
    source_.consider(input, *trial);
    return true;
  }

  void run_stages(Trial& trial) {
    const auto compiles_cheaply = [&](const Stage& stage) {
      return stage.compiles && !stage.packs && !is_passed_over(target_, stage) &&
             trial.suits(stage);
    };
    const bool runs_expensive_stages =
        std::ranges::none_of(target_.stages(), compiles_cheaply) || choices_.percent(kAlonePercent);
    const bool needs_no_worker =
        trial.test_case().is_program() && profile_.kind != CaseKind::kSnippets &&
        std::ranges::any_of(target_.stages(),
                            [](const Stage& stage) { return stage.is_native && stage.compiles; });
    for (const Stage& stage : target_.stages()) {
      const bool is_detour =
          is_passed_over(target_, stage) || (needs_no_worker && !stage.is_native);
      if (!is_detour && (!stage.packs || (runs_expensive_stages && target_.is_leaf(stage))))
        runner_.packer().run(stage, trial);
    }
  }

  double elapsed() const { return settings_.is_repeatable ? cost_ : seconds_since(started_); }

  void run_if_due(double& spent, double share, double case_cost, const std::function<void()>& run) {
    while (spent <= share * elapsed() && !runner_.is_done()) {
      const double start = elapsed();
      const int64_t cases_before = status_.tally.cases;
      run();
      cost_ += case_cost * std::max<int64_t>(1, status_.tally.cases - cases_before);
      spent += elapsed() - start;
      triage();
    }
  }

  double catalogue_share() const {
    // More than all, so that nothing else is ever due.
    if (profile_.kind == CaseKind::kCatalogue) return 2;
    if (target_.is_everyday()) return kCatalogueShareIfEveryday;
    return batches_.has_packs() ? kCatalogueShare : kCatalogueShareOnTracers;
  }

  // The other kinds of case find much on the earlier stages, and triage would take the last one's
  // time.
  void run_due_catalogue_packs() {
    const auto total = [this] {
      return settings_.is_repeatable ? cost_ + spent_on_catalogue_ : seconds_since(first_started_);
    };
    while (catalogue_runner_.has_work() && spent_on_catalogue_ <= catalogue_share() * total() &&
           !runner_.is_done()) {
      const Clock::time_point start = Clock::now();
      const int64_t cases_before = status_.tally.cases;
      catalogue_runner_.run_pack();
      started_ += Clock::now() - start;
      triage();
      spent_on_catalogue_ +=
          settings_.is_repeatable
              ? kPackedCost * std::max<int64_t>(1, status_.tally.cases - cases_before)
              : seconds_since(start);
    }
  }

  // The engine is quick enough for libFuzzer to drive all of its cases on the CPU.
  void run_due_batches() {
    while (example_runner_.has_work() && !runner_.is_done()) {
      example_runner_.run_next();
      triage();
    }
    run_due_catalogue_packs();
    if (target_.eager().is_native || !profile_.wants_programs()) return;
    const bool has_only_eager = target_.stages().size() == 1;
    if (!target_.is_focused()) {
      run_if_due(spent_on_eager_, has_only_eager ? kEagerShareWithoutCompilers : kEagerShare,
                 kEagerCost, [this] {
                   batches_.run_eager();
                   // Whoever names a tracer asks for its bugs, so eager's share pays for its
                   // triage.
                   if (profile_.has_full_tracer && !batches_.has_packs())
                     spent_on_eager_ += triage();
                 });
    }
    if (!batches_.has_packs()) return;
    const bool wants_graphs = profile_.kind == CaseKind::kPrograms || target_.is_focused();
    run_if_due(spent_on_packs_, wants_graphs ? kShareOfPrograms : kPackedShare, kPackedCost,
               [this] { batches_.run_packed(); });
  }

  void run_due_device_batches() try {
    if (!device_batches_.applies() || !profile_.wants_programs()) return;
    run_if_due(spent_on_device_,
               profile_.kind == CaseKind::kPrograms ? kShareOfPrograms : kDeviceShare, kEagerCost,
               [this] { device_batches_.run(); });
  } catch (const std::runtime_error& error) {
    note_unrunnable(error);
  }

  const JobSettings& settings_;
  JobStatus& status_;
  Coverage& coverage_;
  Target target_;
  Profile profile_;
  HitExaminer hits_;
  CaseRunner runner_;
  PythonRunner python_runner_;
  Batches batches_;
  CatalogueRunner catalogue_runner_;
  ExampleRunner example_runner_;
  DeviceBatches device_batches_;
  CaseSource source_;
  SeededChoices choices_;
  std::string reported_;  // The worker's coverage of the current case.
  Clock::time_point first_started_ = Clock::now();
  Clock::time_point started_ = first_started_;  // Moves on by the time that no share is taken of.
  bool has_generated_ = false;
  double cost_ = 0;
  double spent_on_eager_ = 0;
  double spent_on_packs_ = 0;
  double spent_on_device_ = 0;
  double spent_on_catalogue_ = 0;
};

// libFuzzer's callbacks take no context.
Job* current_job = nullptr;

// Nothing may be thrown through libFuzzer, and it offers no other way to stop.
template <typename Body>
auto or_exit(const Body& body) {
  const auto give_up = [](const std::exception& error) {
    dprintf(STDERR_FILENO, "\n%s\n", error.what());
    return kJobCannotRun;
  };
  try {
    try {
      return body();
    } catch (const Interrupted&) {
      if (current_job != nullptr) current_job->finish();
      throw;
    }
  } catch (const Interrupted&) {
    _exit(0);
  } catch (const UserError& error) {
    _exit(give_up(error));
  } catch (const FatalError& error) {
    _exit(give_up(error));
  }
}

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

int test_one_input(const uint8_t* data, size_t size) {
  return or_exit([&] { return current_job->test(as_text(data, size)) ? 0 : -1; });
}

}  // namespace

Features features_of(const Target& target) {
  Features features;
  for (const Stage& stage : target.stages()) {
    if (target.is_leaf(stage)) features.add(target.dialect().features_of(stage.name));
  }
  return features;
}

Catalogue catalogue_for(Target& target, const GeneratorFilter& filter) {
  const bool is_asked_for = filter.asks_for_a_catalogue();
  if (is_asked_for && !filter.allows_a_catalogue())
    throw UserError("a catalogue's operators go with no --dtypes, no --length and no other --kind");
  const bool compiles = std::ranges::any_of(target.stages(), &Stage::compiles);
  if (is_asked_for && !compiles)
    throw UserError(
        "a catalogue's operators are compared with eager, and so need a stage that compiles");
  if (!compiles || !filter.allows_a_catalogue()) return {};
  Catalogue catalogue = target.read_catalogue();
  const std::string because = catalogue.problem.empty() ? "" : "; " + catalogue.problem;
  if (is_asked_for && catalogue.entries().empty())
    throw UserError(target.framework() + " has no catalogue" + because);
  for (const std::string& name : filter.operators) {
    if (!GeneratorFilter::is_in_a_catalogue(name) || catalogue.find(name) != nullptr) continue;
    const std::string advice =
        advice_on(name, names_of(catalogue.entries(), &Catalogue::Entry::name),
                  "tensorsift ops --target " + target.framework());
    throw UserError(
        absl::StrCat(target.framework(), " has no operator '", name, "'", advice, because));
  }
  return catalogue;
}

Profile profile_for(const Target& target, GeneratorFilter filter) {
  const bool is_narrowed = !filter.operators.empty() || !filter.dtypes.empty() || filter.length > 0;
  if (std::erase_if(filter.operators, GeneratorFilter::is_in_a_catalogue) > 0 &&
      filter.operators.empty())
    filter.kind = CaseKind::kCatalogue;
  if (target.reimplements()) {
    if (!filter.operators.empty() || !filter.allows_a_catalogue())
      throw UserError(target.settings().name +
                      " is compared only with eager, so it takes only the catalogue's operators, "
                      "and no --dtypes, --length or other --kind");
    filter.kind = CaseKind::kCatalogue;
  }
  Profile profile(target.dialect(), features_of(target), filter);
  if (is_narrowed && filter.kind == CaseKind::kPython)
    throw UserError("--kind python takes no --ops, --dtypes or --length");
  profile.python_minor = target.python_minor();
  for (const Stage& stage : target.stages()) {
    if (stage.traces && !is_passed_over(target, stage) && !is_narrowed &&
        filter.kind != CaseKind::kPrograms)
      (stage.terms.is_pure ? profile.has_pure_tracer : profile.has_full_tracer) = true;
  }
  if (filter.kind == CaseKind::kPython && !profile.has_tracer())
    throw UserError("--kind python needs a stage that traces Python, and " +
                    target.settings().name + " has none");
  return profile;
}

int run_job(const JobSettings& settings, JobStatus& status, Coverage& coverage) {
  std::optional<Job> job;
  return or_exit([&] {
    current_job = &job.emplace(settings, status, coverage);
    // The supervisor watches for crashes, hangs and signals.
    std::vector<std::string> flags = {
        "tensorsift", "-seed=" + std::to_string(settings.seed % INT32_MAX + 1),
        "-max_len=" + std::to_string(JobStatus::kLargestCase), "-len_control=0", "-mutate_depth=1",
        // Loop counts follow shapes, and would make most cases look new.
        "-use_counters=0", "-timeout=0", "-rss_limit_mb=0", "-reduce_inputs=0", "-entropic=0",
        "-verbosity=0", "-print_funcs=0", "-detect_leaks=0"};
    for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz"}) {
      flags.push_back(std::string("-handle_") + signal + "=0");
    }
    flags.emplace_back(settings.reloads_corpus ? "-reload=2" : "-reload=0");
    // Where time may not suffice for the whole corpus, each run takes another part of it.
    if (settings.replay_seconds) flags.emplace_back("-prefer_small=0");
    // libFuzzer saves what it finds slow, by default in the working folder.
    flags.push_back("-artifact_prefix=" + settings.target.scratch.string() + "/");
    flags.push_back(std::filesystem::absolute(settings.corpus));
    std::vector<char*> arguments;
    arguments.reserve(flags.size());
    for (std::string& flag : flags) arguments.push_back(flag.data());
    int count = static_cast<int>(arguments.size());
    char** values = arguments.data();
    const int status = LLVMFuzzerRunDriver(&count, &values, test_one_input);
    current_job = nullptr;
    return status;
  });
}

}  // namespace tensorsift

// Weak, as the standalone fuzzers link this library and bring their own.
extern "C" [[gnu::weak]] size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                                        unsigned) {
  using namespace tensorsift;
  return or_exit(
      [&] { return current_job->next_input(as_text(data, size), "", {data, max_size}); });
}

extern "C" [[gnu::weak]] size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                                          const uint8_t* second, size_t second_size,
                                                          uint8_t* out, size_t max_size, unsigned) {
  using namespace tensorsift;
  return or_exit([&] {
    return current_job->next_input(as_text(first, first_size), as_text(second, second_size),
                                   {out, max_size});
  });
}
