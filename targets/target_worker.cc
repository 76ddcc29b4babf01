// The part of Target that starts, bounds and replaces its worker.
#include <unistd.h>

#include "base/text.h"
#include "base/user_error.h"
#include "targets/target.h"

namespace tensorsift {
namespace {

constexpr int kProtocol = 1;
// A worker may die as it starts for a passing reason, such as a GPU that is not yet released.
constexpr int kStartAttempts = 3;
constexpr double kSecondsToProbe = 20;
// Room for cuDNN and cuBLAS.
constexpr int64_t kCudaLibraryMegabytes = 6144;

}  // namespace

int64_t Target::memory_limit() const {
  return settings_.memory_megabytes + (worker_device_ == "cuda" ? kCudaLibraryMegabytes : 0);
}

Command Target::python_command(const Path& script) const {
  return {.arguments = {settings_.python, script},
          .environment = {{"TMPDIR", cache_.path()},
                          {"PYTHONHASHSEED", "0"},
                          {"TENSORSIFT_DEVICE", worker_device_},
                          {"TENSORSIFT_FAULT", settings_.fault}},
          .log = cache_.path() / (script.stem().string() + "-" + std::to_string(getpid()) + ".log"),
          // A reproducer watches the limit itself, and must be the first to see it passed.
          .megabytes = memory_limit() * 3 / 2};
}

// Throws UserError if it is the interpreter that keeps a worker from starting.
void Target::check_interpreter() const {
  const std::string& python = settings_.python;
  if (std::error_code ignored; std::filesystem::is_directory(python, ignored)) {
    throw UserError(python + " is a folder: give --python the interpreter, such as " +
                    (Path(python) / "bin/python").string());
  }
  Command command = python_command("probe");
  command.arguments = {python, "-c", "print(6 * 7)"};
  Process probe(command);
  probe.wait_until(after_seconds(kSecondsToProbe));
  probe.kill();
  const std::string said = read_file(command.log);
  if (said.find("42\n") != std::string::npos || probe.outgrown_megabytes() > 0) return;
  if (said.starts_with("cannot run " + python)) throw UserError(last_line(said));
  throw UserError(python + " is not a working Python interpreter" +
                  WorkerLost(probe.cause_of_end(), false, said).explanation());
}

Json Target::greet() {
  Command command = python_command(install_prefix() / "share/tensorsift/run_worker.py");
  command.megabytes = memory_limit();
  const Clock::time_point start = Clock::now();
  auto worker = settings_.channel ? std::make_unique<Worker>(*settings_.channel)
                                  : std::make_unique<Worker>(command);
  Json hello = worker->request({{"op", "hello"},
                                {"framework", framework_},
                                {"device", worker_device_},
                                {"stage", worker_stage_},
                                {"options", settings_.options},
                                {"folders", settings_.import_folders}},
                               settings_.start_seconds, cache_, while_waiting);
  if (hello.value("protocol", 0) != kProtocol)
    throw UserError("the worker speaks another protocol");
  forks_ = hello.value("forks", false);
  fresh_megabytes_ = hello.value("rss_mb", 0.0);
  start_seconds_ = seconds_since(start);
  worker_ = std::move(worker);
  return hello;
}

Json Target::start_worker() {
  for (int attempt = 1;; ++attempt) {
    try {
      return greet();
    } catch (const WorkerLost& loss) {
      if (attempt == 1) check_interpreter();
      const char* flag = loss.hung ? "--start-timeout" : loss.megabytes > 0 ? "--memory" : nullptr;
      if (flag == nullptr && attempt < kStartAttempts) continue;
      throw UserError("cannot start " + framework_ + " under " + settings_.python +
                      loss.explanation() + (flag ? std::string("; ") + flag + " allows more" : ""));
    }
  }
}

void Target::enforce_cache_limit() {
  if (!cache_.has_outgrown_limit()) return;
  restart();
  warm_interpreters_.clear();
  cache_.move_on();
}

Json Target::request(const Json& message, std::optional<double> timeout_seconds) {
  enforce_cache_limit();
  bool must_fork = worker_ && worker_->has_lost_its_fork();
  try {
    if (!worker_) {
      start_worker();
      must_fork = forks_ && has_crashed_;
    }
  } catch (const UserError& error) {
    throw FatalError(std::string("the worker started before, but no longer does: ") + error.what());
  }
  try {
    if (must_fork && !worker_->has_lost_its_fork() && !stage_to_warm_.empty()) {
      worker_->request({{"op", "selfcheck"}, {"stage", stage_to_warm_}}, settings_.start_seconds,
                       cache_, while_waiting);
    }
    if (must_fork)
      worker_->request({{"op", "fork"}}, settings_.start_seconds, cache_, while_waiting);
    Json reply = worker_->request(message, timeout_seconds.value_or(settings_.start_seconds),
                                  cache_, while_waiting);
    // Compilers leak, JAX by 10 MB a program. Half of the room is kept for the next case, so that
    // it is not blamed for that.
    const bool is_spent = reply.value("rss_mb", 0.0) > (fresh_megabytes_ + memory_limit()) / 2 ||
                          reply.value("is_spent", false);
    if (is_spent && !settings_.channel) restart();
    return reply;
  } catch (const WorkerLost& loss) {
    if (!loss.hung && loss.megabytes == 0) {
      has_crashed_ = true;
      const auto lost = std::ranges::find(stages_, message.value("stage", ""), &Stage::name);
      stage_to_warm_ = lost != stages_.end() && lost->packs ? lost->name : "";
    }
    if (!worker_->is_in_step()) restart();
    throw;
  } catch (...) {
    if (!worker_->is_in_step()) restart();
    throw;
  }
}

std::optional<int> Target::run_warm(const Stage& stage, const std::function<std::string()>& warm_up,
                                    const Path& script, const Path& log) try {
  if (!forks_) return std::nullopt;
  if (!warm_interpreters_.contains(stage.name)) {
    const Path first =
        cache_.path() / ("warm-up-" + std::to_string(getpid()) + "-" + stage.name + ".py");
    write_file(first, warm_up());
    Command command = python_command(install_prefix() / "share/tensorsift/run_scripts.py");
    command.arguments.push_back(first);
    command.environment["PYTHONSAFEPATH"] = "1";
    warm_interpreters_[stage.name] = std::make_unique<Worker>(command);
  }
  const Json message = {{"op", "run"},
                        {"script", std::filesystem::absolute(script)},
                        {"log", log},
                        {"seconds", static_cast<int>(std::ceil(timeout_of(stage)))}};
  return warm_interpreters_[stage.name]
      ->request(message, settings_.start_seconds + timeout_of(stage), cache_, while_waiting)
      .at("status");
} catch (const WorkerLost&) {
  warm_interpreters_.erase(stage.name);
  return std::nullopt;
}

void Target::check_itself() {
  for (const Stage& candidate : stages_) {
    if (!is_leaf(candidate)) continue;
    try {
      request({{"op", "selfcheck"}, {"stage", candidate.name}});
    } catch (const WorkerLost& loss) {
      throw UserError(full_name(candidate.name) + " failed its self-check" + loss.explanation());
    }
  }
}

Divergence Target::divergence_of(const WorkerLost& loss, const Stage& stage) const {
  if (loss.hung) {
    return {.kind = DivergenceKind::kHang,
            .expected = "an answer",
            .actual = "none in time",
            .details = {{"seconds", timeout_of(stage)}}};
  }
  Divergence crash{.kind = DivergenceKind::kCrash,
                   .expected = "no crash",
                   .actual = loss.what(),
                   .error = {.type = loss.what(), .message = loss.log}};
  if (loss.megabytes > 0) crash.details["megabytes"] = loss.megabytes;
  return crash;
}

}  // namespace tensorsift
