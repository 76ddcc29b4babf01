// A system under test: a framework, the stages asked for, and the means to run code on them.
#pragma once

#include <memory>
#include <set>

#include "catalogue/catalogue.h"
#include "reference/judge/judge.h"
#include "targets/printing/python_printer.h"
#include "targets/worker/worker.h"

namespace tensorsift {

using Json = nlohmann::json;
using AdapterOptions = std::map<std::string, std::string>;

inline constexpr std::array<std::string_view, 5> kFrameworks = {"engine", "torch", "paddle", "jax",
                                                                "oneflow"};

// Ends the name of a target or a stage that runs on the GPU, as in "torch:inductor@cuda".
inline constexpr const char* kOnCuda = "@cuda";
// "cuda" or "cpu", by the name of a target or a stage.
std::string device_of(std::string_view name);

// The folder that holds bin/tensorsift.
Path install_prefix();
// Whether `--target` with this value runs a file of the user's.
bool names_an_adapter(const std::string& target);
// The framework's own environment from `./dev frameworks`, or the one that we are installed in.
std::string default_python(const std::string& framework);

struct TargetSettings {
  std::string name = "engine";  // "framework", "framework:stage", or the same with a file's path.
  std::string python;           // Empty for the default.
  // "cpu" or "cuda". If empty, the name decides; failing that, the engine adds a GPU if it has one.
  std::string device;
  AdapterOptions options;
  std::string fault;
  std::optional<double> timeout_seconds;  // For one case on one stage, in place of its own.
  double start_seconds = 300;  // For importing the framework, and for requests that run no case.
  int64_t memory_megabytes = 6144;   // For each process. Target::memory_limit adds to it on a GPU.
  int64_t cache_megabytes = 2048;    // For the temporary files of all workers together.
  std::vector<Path> import_folders;  // Where the user's own modules lie.
  // A socket on which the calling process serves as the worker, in place of one of our own.
  std::optional<int> channel;
  Path scratch;  // For logs and compiler caches.
};

struct Stage {
  std::string name;
  std::string parent;  // Empty for eager.
  bool usable = true;
  std::string why;
  bool packs = false;  // Compiling is so expensive that several cases should share one compilation.
  bool quick = false;  // Packs pay, but every case can run alone on it too; `packs` is then false.
  bool compiles = false;
  bool traces = false;              // It takes any Python, and so gets the cases of the grammar.
  bool is_upstream = false;         // It is not under test, so its findings do not fail the run.
  bool is_everyday = false;         // Its own code is mostly for the everyday operators.
  bool is_optional = false;         // It runs only when the target names it.
  bool declines = false;            // It refuses many operators, which a campaign learns to avoid.
  std::vector<std::string> passes;  // The option `passes=N` runs only the first N.
  bool bisects = false;  // The option `disable=A+B` turns off what the request `applied` names.
  // The stage that runs this one's graphs. The option `executor=NAME` picks that stage's parent.
  std::string executor;
  double timeout_seconds = 0;
  bool is_native = false;  // Op programs can run on it without the worker.
  AdapterOptions options;  // On top of the target's.
  std::string device = "cpu";
  StageTerms terms;
  // Options that leave out its slowest part. Only the search uses them.
  AdapterOptions shortcut;
  bool prefers_shortcut = false;  // The user has no interest in that part.

  Stage by_shortcut() const {
    Stage shorter = *this;
    shorter.options.insert(shortcut.begin(), shortcut.end());
    return shorter;
  }
  // The engine has each stage twice: "ir" and "ir@cuda" both give "ir".
  std::string cpu_name() const { return name.substr(0, name.find(kOnCuda)); }
};

// What one stage did with one case.
struct Run {
  std::vector<CallRecord> calls;
  int compiled = 0;                // Executions of compiled graphs.
  std::optional<Divergence> lost;  // A crash or a hang, in place of the calls.
  // Lines of the snippet that the tracer has followed, and those where it gave up, if it says.
  std::set<int> traced_lines;
  std::set<int> breaking_lines;
};

struct PackTerms {
  bool must_stay_whole = false;   // A member that breaks the graph fails the pack.
  std::optional<double> seconds;  // After which it is overdue, if that comes before the timeout.
};

// What one stage did with several cases at once.
struct Pack {
  std::optional<std::vector<Run>> runs;  // Nothing if it raised, crashed, hung or was overdue.
  std::optional<size_t> suspect;         // The one member that its error names.
  bool broke_its_graph = false;
};

struct Source {
  std::string text;
  bool dynamic = false;
  AdapterOptions options;
  bool is_catalogued = false;
};

inline Source source_of(const Case& test_case, const Dialect& dialect) {
  return {print_snippet(test_case, dialect), test_case.dynamic, test_case.options,
          test_case.is_catalogued};
}

// target.cc finds the stages, target_worker.cc keeps a worker going, and target_runs.cc runs cases.
class Target {
 public:
  // While it lives, each stage has only a share of its timeout.
  class ScopedTimeout {
   public:
    ScopedTimeout(Target& target, double share)
        : target_(target), before_(std::exchange(target.timeout_share_, share)) {}
    ScopedTimeout(const ScopedTimeout&) = delete;
    ScopedTimeout& operator=(const ScopedTimeout&) = delete;
    ~ScopedTimeout() { target_.timeout_share_ = before_; }

   private:
    Target& target_;
    double before_;
  };

  // Starts a worker. Throws UserError if the framework or the stage cannot be used.
  explicit Target(TargetSettings settings);

  const TargetSettings& settings() const { return settings_; }
  const std::string& framework() const { return framework_; }
  // "cuda" if any of `stages()` runs there, else "cpu".
  const std::string& device() const { return stages_.back().device; }
  // "torch 2.14.1 (python 3.12.1, ...)".
  const std::string& version() const { return version_; }
  // 11 for Python 3.11.
  int python_minor() const { return python_minor_; }
  const Dialect& dialect() const { return dialect_; }
  const std::vector<Stage>& all_stages() const { return all_stages_; }
  // The stages asked for and their ancestors, parents first. The engine's stages on the GPU follow
  // all of their twins on the CPU, so that only what the CPU gets right is blamed on them.
  const std::vector<Stage>& stages() const { return stages_; }
  const Stage& eager() const { return stages_.front(); }
  const Stage& stage(std::string_view name) const;
  // Switches to other stages of the same framework. False if `name` needs another worker.
  bool select(const std::string& name);
  bool is_leaf(const Stage& stage) const;
  // Whether only the last stage is under test, as a user's backend is.
  bool has_upstream() const { return eager().is_upstream; }
  // Whether it is the last stage that is asked about, so that nothing runs on the others alone.
  bool is_focused() const { return has_upstream() || stages_.back().is_optional; }
  bool is_everyday() const { return has_upstream() || stages_.back().is_everyday; }
  bool declines() const { return has_upstream() || stages_.back().declines; }
  // Whether the last stage takes other steps than eager's operators, to which the reference's
  // bounds do not apply.
  bool reimplements() const { return stages_.back().terms.reimplements; }
  // "torch:inductor", or "torch:inductor@cuda".
  std::string full_name(std::string_view stage) const;

  // Proves that each compiling leaf really compiles, and that a wrong answer would be seen.
  void check_itself();

  // The adapter's rows, and those harvested from the framework, which takes seconds once for each
  // version. Throws UserError if a row is malformed.
  Catalogue read_catalogue();

  // Whether this case would run in this process, on the engine.
  bool runs_natively(const Stage& stage, const Case& test_case) const;
  Run run(const Stage& stage, const Case& test_case, Steps steps = Steps::kHidden);
  Run run(const Stage& stage, const Source& source, Steps steps = Steps::kHidden);
  // All in one compilation, or before one wait for the GPU.
  Pack run_packed(const Stage& stage, std::span<const Case* const> cases, PackTerms terms = {});

  // Any other request. Throws WorkerLost; the next request then starts a new worker, and throws
  // FatalError if it cannot.
  Json request(const Json& message, std::optional<double> timeout_seconds = std::nullopt);
  // A request about a source on a stage, less its "op".
  Json about(const Stage& stage, const Source& source) const;
  double timeout_of(const Stage& stage) const { return stage.timeout_seconds * timeout_share_; }
  Divergence divergence_of(const WorkerLost& loss, const Stage& stage) const;
  void restart() { worker_.reset(); }
  const CacheFolder& cache() const { return cache_; }
  // Leaves a cache that has outgrown its limit. Requests do so too, so this is for idle times.
  void enforce_cache_limit();
  // How long the last worker took to start.
  double start_seconds() const { return start_seconds_; }
  // In megabytes, for a process that runs the framework.
  int64_t memory_limit() const;
  // Runs a Python file under the target's interpreter and environment.
  Command python_command(const Path& script) const;

  // Runs a script in a fork of an interpreter that has run only the one that `warm_up` gives for
  // the stage. Its wait status; nothing if the framework cannot be forked, or that went wrong.
  std::optional<int> run_warm(const Stage& stage, const std::function<std::string()>& warm_up,
                              const Path& script, const Path& log);

  // Whether native stages run op programs in this process, where a crash takes the caller too.
  // That may start CUDA, which does not survive a fork.
  bool runs_in_process = false;
  // If set, gets the worker's coverage after each run, as words of (id << 8) | count.
  std::function<void(std::string_view words)> on_coverage;
  // Called now and then while the worker is busy.
  std::function<void()> while_waiting;

 private:
  Json start_worker();
  Json greet();
  void check_interpreter() const;
  std::string device_for(const std::string& name) const;
  void select_stages(const std::string& name);

  TargetSettings settings_;
  std::string framework_;
  std::string worker_device_;
  std::string worker_stage_;  // The one that was named at first, for which workers prepare.
  std::string version_;
  int python_minor_ = 0;
  Dialect dialect_;
  std::vector<Stage> all_stages_;
  std::vector<Stage> stages_;
  double timeout_share_ = 1;
  // From then on, cases run in a fork if the framework allows it, so a crash costs no new import.
  bool has_crashed_ = false;
  // Of the last crash, if it packs. The fork's parent sets its compiler up first.
  std::string stage_to_warm_;
  CacheFolder cache_;
  std::unique_ptr<Worker> worker_;
  bool forks_ = false;
  std::map<std::string, std::unique_ptr<Worker>> warm_interpreters_;
  double start_seconds_ = 0;
  double fresh_megabytes_ = 0;  // What the worker had when it started.
};

}  // namespace tensorsift
