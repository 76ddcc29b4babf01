#include "targets/target.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <unistd.h>

#include <algorithm>

#include "reference/errors.h"
#include "targets/native_engine.h"
#include "targets/replies.h"
#include "targets/text.h"

namespace tensorsift {
namespace {

constexpr int kProtocol = 1;
constexpr double kStartSeconds = 300;
// Compilers leak, JAX by 10 MB a program, so a worker this large is replaced.
constexpr double kLargestWorkerMegabytes = 3000;
// Room for cuDNN and cuBLAS, lest a worker be replaced after every request.
constexpr double kCudaLibraryMegabytes = 3000;

std::string without_device(const std::string& name) {
  return std::string(absl::StripSuffix(name, kOnCuda));
}

// A path may hold colons, so a stage is only what follows the last one, after any ".py".
std::pair<std::string, std::string> split_target(const std::string& target) {
  const std::string name = without_device(target);
  const size_t colon = name.rfind(':');
  const bool has_stage = colon != std::string::npos && !absl::EndsWith(name, ".py");
  std::string framework = has_stage ? name.substr(0, colon) : name;
  // However it is typed, one file is one target.
  if (absl::EndsWith(framework, ".py"))
    framework = std::filesystem::absolute(framework).lexically_normal();
  return {framework, has_stage ? name.substr(colon + 1) : ""};
}

std::string described(const WorkerLost& loss) {
  const std::string last_words = last_line(loss.log);
  return std::string(" (") + loss.what() + ")" + (last_words.empty() ? "" : ": " + last_words);
}

}  // namespace

Path install_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string default_python(const std::string& framework) {
  const Path prefix = install_prefix();
  // A wheel's launcher names the interpreter that it is installed in.
  const char* named = std::getenv("TENSORSIFT_PYTHON");
  for (const Path& python : {prefix.parent_path() / ".venvs" / framework / "bin/python",
                             Path(named != nullptr ? named : ""), prefix / "bin/python"}) {
    if (std::filesystem::exists(python)) return python;
  }
  return "python3";
}

std::string device_of(std::string_view name) { return name.ends_with(kOnCuda) ? "cuda" : "cpu"; }

Target::Target(TargetSettings settings)
    : settings_(std::move(settings)), framework_(split_target(settings_.name).first) {
  const bool is_file = absl::EndsWith(framework_, ".py");
  if (!is_file && std::ranges::count(kFrameworks, framework_) == 0) {
    throw UserError("unknown target '" + framework_ + "': choose from " +
                    absl::StrJoin(kFrameworks, ", ", absl::StreamFormatter()) +
                    ", or give an adapter's .py file");
  }
  if (!settings_.fault.empty() && framework_ != "engine")
    throw UserError("--fault applies only to the engine");
  set_engine_fault(settings_.fault);
  // Without its device such a fault would pass for one that was searched for and not found.
  if (fault_needs_gpu(settings_.fault)) {
    if (settings_.device == "cpu")
      throw UserError("the fault " + settings_.fault + " is on the GPU, and not on the CPU");
    settings_.device = "cuda";
  }
  worker_device_ = device_for(settings_.name);
  if (worker_device_.empty())
    worker_device_ = framework_ == "engine" && engine_gpu().problem.empty() ? "cuda" : "cpu";
  if (settings_.python.empty()) settings_.python = default_python(is_file ? "adapter" : framework_);

  const Json hello = start_worker();
  std::vector<std::string> details;
  for (const auto& entry : hello.at("details").items()) {
    details.push_back(entry.key() + " " + entry.value().get<std::string>());
  }
  version_ = hello.at("framework").get<std::string>() + " " +
             hello.at("version").get<std::string>() + " (" + absl::StrJoin(details, ", ") + ")";
  dialect_ = make_dialect(hello.at("dialect"));
  for (const Json& description : hello.at("stages")) {
    Stage& stage = all_stages_.emplace_back(stage_from(description));
    stage.timeout_seconds = settings_.timeout_seconds.value_or(stage.timeout_seconds);
    stage.device = device_of(full_name(stage.name));
    // Options are the adapter's to interpret.
    stage.is_native =
        framework_ == "engine" && settings_.options.empty() &&
        (stage.cpu_name() == "eager" || !dialect_.features_of(stage.name).has(Feature::kPython));
  }
  select_stages(settings_.name);
}

// Empty if nothing asks for either.
std::string Target::device_for(const std::string& name) const {
  return settings_.device.empty() && device_of(name) == "cuda" ? "cuda" : settings_.device;
}

std::string Target::full_name(std::string_view stage) const {
  const bool is_all_on_gpu = worker_device_ == "cuda" && framework_ != "engine";
  return framework_ + ":" + std::string(stage) + (is_all_on_gpu ? kOnCuda : "");
}

bool Target::select(const std::string& name) {
  if (split_target(name).first != framework_) return false;
  const bool asks_for_gpu = device_for(name) == "cuda";
  if (worker_device_ == "cpu" ? asks_for_gpu : !asks_for_gpu && framework_ != "engine")
    return false;
  select_stages(name);
  return true;
}

void Target::select_stages(const std::string& name) {
  const std::string asked = split_target(name).second;
  const auto on_gpu = std::ranges::find(all_stages_, "cuda", &Stage::device);
  const bool has_gpu = on_gpu != all_stages_.end() && on_gpu->usable;
  if (!has_gpu && on_gpu != all_stages_.end() && device_for(name) == "cuda")
    throw UserError(framework_ + " cannot use device 'cuda': " + on_gpu->why);
  std::vector<std::string> wanted;
  for (std::string next = asked; !next.empty(); next = stage(next).parent) {
    if (!stage(next).usable)
      throw UserError(full_name(next) + " cannot be used: " + stage(next).why);
    wanted.push_back(next);
  }
  stages_.clear();
  std::ranges::copy_if(all_stages_, std::back_inserter(stages_), [&](const Stage& candidate) {
    return candidate.usable && (asked.empty() || std::ranges::count(wanted, candidate.cpu_name()));
  });
  if (stages_.empty()) throw UserError(framework_ + " has no usable stage");
  // Whatever is kept by the target's name is then kept apart for each device.
  settings_.name = without_device(name) + (has_gpu ? kOnCuda : "");
}

const Stage& Target::stage(std::string_view name) const {
  const auto found = std::ranges::find(all_stages_, name, &Stage::name);
  if (found != all_stages_.end()) return *found;
  throw UserError(framework_ + " has no stage '" + std::string(name) + "': choose from " +
                  absl::StrJoin(all_stages_, ", ",
                                [](std::string* out, const Stage& s) { out->append(s.name); }));
}

bool Target::is_leaf(const Stage& stage) const {
  return std::ranges::none_of(stages_, [&stage](const Stage& other) {
    return other.parent == stage.name && other.device == stage.device;
  });
}

Command Target::python_command(const Path& script) const {
  Command command{.arguments = {settings_.python, script},
                  .environment = {{"TMPDIR", settings_.scratch}, {"PYTHONHASHSEED", "0"}},
                  .log = settings_.scratch /
                         (script.stem().string() + "-" + std::to_string(getpid()) + ".log")};
  command.environment["TENSORSIFT_FAULT"] = settings_.fault;
  return command;
}

Json Target::start_worker() {
  worker_ =
      std::make_unique<Worker>(python_command(install_prefix() / "share/tensorsift/run_worker.py"));
  try {
    Json hello = worker_->request({{"op", "hello"},
                                   {"framework", framework_},
                                   {"device", worker_device_},
                                   {"options", settings_.options}},
                                  kStartSeconds, while_waiting);
    if (hello.value("protocol", 0) != kProtocol)
      throw UserError("the worker speaks another protocol");
    return hello;
  } catch (const WorkerLost& loss) {
    throw UserError("cannot start " + framework_ + " under " + settings_.python + described(loss));
  }
}

Json Target::request(const Json& message, std::optional<double> timeout_seconds) {
  try {
    if (!worker_) start_worker();
    Json reply = worker_->request(message, timeout_seconds.value_or(kStartSeconds), while_waiting);
    const double largest =
        kLargestWorkerMegabytes + (worker_device_ == "cuda" ? kCudaLibraryMegabytes : 0);
    if (reply.value("rss_mb", 0.0) > largest) restart();
    return reply;
  } catch (const UserError&) {
    throw;
  } catch (...) {
    // Its answer, if one ever comes, would be taken for that of the next request.
    restart();
    throw;
  }
}

void Target::check_itself() {
  for (const Stage& candidate : stages_) {
    if (!is_leaf(candidate)) continue;
    try {
      request({{"op", "selfcheck"}, {"stage", candidate.name}}, kStartSeconds);
    } catch (const WorkerLost& loss) {
      throw UserError(full_name(candidate.name) + " failed its self-check" + described(loss));
    }
  }
}

Json Target::about(const Stage& stage, const Source& source) const {
  Json options = stage.options;
  if (source.dynamic) options["dynamic"] = "true";
  return {{"stage", stage.name}, {"source", source.text}, {"options", options}};
}

Divergence Target::divergence_of(const WorkerLost& loss, const Stage& stage) const {
  if (loss.hung) {
    return {.kind = "hang",
            .expected = "an answer",
            .actual = "none in time",
            .details = {{"seconds", timeout_of(stage)}}};
  }
  return {.kind = "crash",
          .expected = "no crash",
          .actual = loss.what(),
          .error = {.type = loss.what(), .message = loss.log}};
}

Json Target::run_request(const Stage& stage, std::span<const Source> sources, Steps steps) {
  Json message = about(stage, {.dynamic = sources[0].dynamic});
  message["op"] = "run";
  message["steps"] = steps == Steps::kReported;
  message["coverage"] = on_coverage != nullptr;
  for (const Source& source : sources) message["sources"].push_back(source.text);
  Json reply = request(message, timeout_of(stage) * (sources.size() > 1 ? 2 : 1));
  if (on_coverage) on_coverage(absl::HexStringToBytes(reply.at("coverage").get<std::string>()));
  return reply;
}

Run Target::run(const Stage& stage, const Source& source, Steps steps) try {
  return run_from(run_request(stage, {&source, 1}, steps).at("runs").at(0));
} catch (const WorkerLost& loss) {
  return {.lost = divergence_of(loss, stage)};
}

Run Target::run(const Stage& stage, const Case& test_case, Steps steps) {
  if (runs_in_process && stage.is_native && test_case.is_program()) {
    return {.calls = run_natively(test_case, stage.name, steps), .compiled = stage.compiles};
  }
  return run(stage, Source{print_snippet(test_case, dialect_, steps), test_case.dynamic}, steps);
}

std::optional<std::vector<Run>> Target::run_packed(const Stage& stage,
                                                   std::span<const Case* const> cases) try {
  if (runs_in_process && stage.is_native && std::ranges::all_of(cases, &Case::is_program)) {
    std::vector<Run> runs;
    for (std::vector<CallRecord>& calls : run_batch_natively(cases, stage.name))
      runs.push_back({.calls = std::move(calls), .compiled = stage.compiles});
    return runs;
  }
  std::vector<Source> sources;
  for (const Case* member : cases)
    sources.push_back({print_snippet(*member, dialect_), member->dynamic});
  const Json reply = run_request(stage, sources, Steps::kHidden);
  if (reply.contains("pack_failed")) return std::nullopt;
  std::vector<Run> runs;
  for (const Json& run : reply.at("runs")) runs.push_back(run_from(run));
  return runs;
} catch (const WorkerLost&) {
  return std::nullopt;
}

}  // namespace tensorsift
