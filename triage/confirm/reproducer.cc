#include "triage/confirm/reproducer.h"

#include <sys/wait.h>

#include "base/text.h"
#include "base/user_error.h"
#include "grammar/observations.h"

namespace tensorsift {
namespace {

// For the imports, on top of the time that the case itself may take: in starts of a worker, and
// for a machine that is busy now and was not then.
constexpr double kStarts = 10;
constexpr double kSpareSeconds = 10;
constexpr const char* kRoundsVariable = "TENSORSIFT_ROUNDS";

Path kept_log(const Target& target, const Path& reproducer) {
  const size_t name = std::hash<std::string>{}(target.settings().python + read_file(reproducer));
  return target.settings().scratch / ("failed-" + std::to_string(name) + ".log");
}

double seconds_for(const Target& target, const Path& reproducer, const Failure& failure,
                   Rounds most) {
  // One that checks a hang waits for the timeout itself, and one that loops does so several times.
  const int timeouts = rounds_of(reproducer) == Rounds::kMany && most == Rounds::kMany ? 8 : 2;
  return kSpareSeconds + kStarts * target.start_seconds() +
         timeouts * target.timeout_of(target.stage(failure.stage));
}

std::optional<int> run_warm(Target& target, const Path& script, const std::string& stage,
                            const Path& log) {
  const auto warm_up = [&] {
    Case plain = empty_python_case();
    add_observation(plain, tensor_parameter());
    const Source trivial = source_of(plain, target.dialect());
    const Divergence fact{.kind = DivergenceKind::kRaises, .details = {{"is_a_warm_up", true}}};
    return reproducer_text(target, trivial, {stage, fact}, "");
  };
  return target.run_warm(target.stage(stage), warm_up, script, log);
}

}  // namespace

Json about_failure(const Target& target, const Source& source, const Failure& failure) {
  const Divergence& divergence = failure.divergence;
  Json fact = divergence.details;
  fact.update({{"kind", divergence.kind},
               {"call", divergence.call},
               {"expected", divergence.expected},
               {"actual", divergence.actual}});
  Json message = target.about(target.stage(failure.stage), source);
  message["fact"] = std::move(fact);
  return message;
}

std::string reproducer_text(Target& target, const Source& source, const Failure& failure,
                            const std::string& title, Rounds rounds) {
  Json message = about_failure(target, source, failure);
  message.update({{"op", "reproducer"},
                  {"title", title},
                  {"loops", rounds == Rounds::kMany},
                  {"version_note", "Seen on " + target.version() + "."}});
  return target.request(message).at("text");
}

Rounds rounds_of(const Path& reproducer) {
  return read_file(reproducer).find(kRoundsVariable) != std::string::npos ? Rounds::kMany
                                                                          : Rounds::kOne;
}

Command reproducer_command(const Target& target, const Path& reproducer) {
  Command command = target.python_command(reproducer);
  // Keeps the reproducer's folder off sys.path, where its neighbours could hide a module.
  command.environment["PYTHONSAFEPATH"] = "1";
  command.environment["PYTHONFAULTHANDLER"] = "1";
  command.environment["PYTHONUNBUFFERED"] = "1";
  // A graph that a worker left in PyTorch's cache may fail a script that passes anywhere else. A
  // new key hides those graphs, and keeps the kernels and headers, which take long to compile.
  command.environment["TORCH_COMPILE_CACHE_KEY_TAG"] =
      std::to_string(Clock::now().time_since_epoch().count());
  return command;
}

std::optional<int> run_to_end(Target& target, const Command& command, double seconds) {
  Process process(command);
  const Deadline deadline = after_seconds(seconds);
  while (!process.wait_until(std::min(deadline, after_seconds(0.1))) && Clock::now() < deadline) {
    if (target.while_waiting) target.while_waiting();
  }
  return process.poll();
}

bool reproduces(Target& target, const Path& reproducer, const Failure& failure, Rounds most) {
  Command command = reproducer_command(target, reproducer);
  if (most == Rounds::kOne) command.environment[kRoundsVariable] = "1";
  const std::optional<int> status =
      run_to_end(target, command, seconds_for(target, reproducer, failure, most));
  if (!status || !WIFEXITED(*status)) return false;
  if (WEXITSTATUS(*status) == 2)
    throw UserError("a finding's reproducer.py cannot run: " + last_line(read_file(command.log)));
  if (WEXITSTATUS(*status) != 1) return false;
  std::error_code ignored;
  std::filesystem::rename(command.log, kept_log(target, reproducer), ignored);
  return true;
}

bool reproduces_warm(Target& target, const Path& reproducer, const Failure& failure) {
  const Path log = reproducer_command(target, reproducer).log;
  const std::optional<int> status = run_warm(target, reproducer, failure.stage, log);
  if (!status || !WIFEXITED(*status) || WEXITSTATUS(*status) != 1) return false;
  std::filesystem::rename(log, kept_log(target, reproducer));
  return true;
}

ScriptRun run_script(Target& target, const Path& script, const Failure& failure) {
  const Command command = reproducer_command(target, script);
  std::optional<int> status;
  if (!target.eager().is_native) status = run_warm(target, script, failure.stage, command.log);
  if (!status)
    status = run_to_end(target, command, seconds_for(target, script, failure, Rounds::kOne));
  return {status, read_file(command.log)};
}

bool passes(Target& target, const Path& reproducer, const Failure& failure) {
  return run_to_end(target, reproducer_command(target, reproducer),
                    seconds_for(target, reproducer, failure, Rounds::kOne)) == 0;
}

std::string failing_output(const Target& target, const Path& reproducer) {
  const Path log = kept_log(target, reproducer);
  return std::filesystem::exists(log) ? read_file(log) : "";
}

}  // namespace tensorsift
