// The commands and their flags.
#include <absl/strings/str_split.h>

#include <random>

#include "base/advice.h"
#include "base/process_groups.h"
#include "base/user_error.h"
#include "cli/conclusion.h"
#include "cli/parsing.h"
#include "targets/native/native_engine.h"

namespace tensorsift {
namespace {

constexpr double kDefaultSeconds = 60;
constexpr double kDefaultLingerSeconds = 5;

std::string check_faults(const std::string& list) {
  const std::vector<std::string> names = names_of(engine_faults(), &FaultDescription::name);
  for (absl::string_view name : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    std::string problem = unknown("fault", std::string(name), names, "tensorsift faults");
    if (!problem.empty()) return problem;
  }
  return "";
}

void add_device_flag(CLI::App& command, TargetSettings& target) {
  command
      .add_option("--device", target.device,
                  "Default: the CPU, and for the engine also a usable GPU")
      ->check(one_of("device", {"cpu", "cuda"}));
}

void set_backend(Options& options, std::string backend) {
  TargetSettings& target = options.target;
  if (!std::exchange(options.target_was_given, true)) target.name = "torch";
  if (const size_t end = backend.rfind(".py:"); end != std::string::npos) {
    const Path file = std::filesystem::absolute(backend.substr(0, end + 3)).lexically_normal();
    if (!std::filesystem::exists(file)) throw UserError("no backend file " + file.string());
    target.import_folders.push_back(file.parent_path());
    backend = file.stem().string() + backend.substr(end + 3);
  }
  if (backend.empty() || backend.ends_with(".py"))
    throw UserError("--backend takes MODULE:NAME, FILE.py:NAME, or the name of a registered one");
  target.options["backend"] = backend;
}

void add_target_flags(CLI::App& command, Options& options) {
  TargetSettings& target = options.target;
  command
      .add_option(
          "--target", target.name,
          "framework[:stage], or an adapter's .py file (default: that of a given file, or engine)")
      ->each([&options](const std::string&) { options.target_was_given = true; });
  command
      .add_option_function<std::string>(
          "--backend", [&options](const std::string& name) { set_backend(options, name); },
          "A backend of torch.compile to test; a bare NAME is a registered one")
      ->type_name("MODULE:NAME");
  // How a node of a cluster learns of them.
  command.add_option("--import-folder", target.import_folders)->allow_extra_args(false)->group("");
  command.add_option("--python", target.python, "The interpreter that has the framework");
  add_device_flag(command, target);
  command
      .add_option("--fault", target.fault,
                  "Switch on planted faults of the engine, separated by commas")
      ->check(check_faults);
  add_duration(command, "--timeout",
               "For one case on one stage (default: the stage's own, from 2s to 120s)",
               [&target](double seconds) { target.timeout_seconds = seconds; });
  add_duration(command, "--start-timeout", "For importing the framework (default: 5m)",
               [&target](double seconds) { target.start_seconds = seconds; });
  add_size(command, "--memory", "For each worker; a case that needs more is a crash (default: 6GB)",
           target.memory_megabytes);
  add_size(command, "--cache", "For the compilers' temporary files (default: 2GB)",
           target.cache_megabytes);
  const auto add_options = [&target](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::pair<std::string, std::string> option =
          absl::StrSplit(pair, absl::MaxSplits('=', 1));
      target.options[option.first] = option.second.empty() ? "true" : option.second;
    }
  };
  command
      .add_option_function<std::vector<std::string>>("--option", add_options,
                                                     "For the adapter; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_seed_flag(CLI::App& command, CampaignSettings& campaign) {
  command.add_option("--seed", campaign.seed, "Default: a random one, which is printed")
      ->check(CLI::NonNegativeNumber);
}

void add_blind_flag(CLI::App& command, CampaignSettings& campaign) {
  command.add_flag_callback(
      "--blind", [&campaign] { campaign.guided = false; },
      "Generate every case afresh, without coverage");
}

void add_filter_flags(CLI::App& command, CampaignSettings& campaign) {
  add_seed_flag(command, campaign);
  command
      .add_option("--ops", campaign.filter.operators, "Only these operators, separated by commas")
      ->delimiter(',');
  command
      .add_option("--dtypes", campaign.filter.dtypes,
                  "Only inputs of these dtypes, separated by commas")
      ->delimiter(',');
}

void add_generator_flags(CLI::App& command, Options& options) {
  GeneratorFilter& filter = options.campaign.filter;
  add_filter_flags(command, options.campaign);
  command
      .add_option_function<std::string>(
          "--kind",
          [&filter](const std::string& kind) { filter.kind = enum_named<CaseKind>(kind); },
          "Default: all")
      ->check(one_of("kind", {"snippets", "programs", "python", "catalogue"}));
  command.add_option("--length", filter.length, "Statements in every case (default: mostly few)")
      ->check(CLI::Range(1, 100));
}

void add_gate_flags(CLI::App& command, Options& options) {
  command.add_option("--known", options.known, "Findings listed in this file do not fail the run");
  command
      .add_option_function<std::string>(
          "--min-severity",
          [&options](const std::string& name) {
            options.campaign.least_severity = enum_named<Severity>(name);
          },
          "Findings below it do not fail the run (default: low)")
      ->check(one_of("severity", names_of(enum_names(Severity{}))));
  command.add_option("--junit", options.junit, "Write the result to this file as JUnit XML");
  command.add_option("--summary", options.summary, "Add the result to this file as Markdown");
}

void add_jobs_flag(CLI::App& command, Options& options) {
  command.add_option("--jobs", options.campaign.jobs, "Default: all cores")
      ->check(CLI::Range(1, 1024))
      ->each([&options](const std::string&) { options.jobs_were_given = true; });
}

void add_machine_flags(CLI::App& command, Options& options) {
  CampaignSettings& campaign = options.campaign;
  command
      .add_option("--shard", options.shard,
                  "Be one of N campaigns that share a search; `merge` combines them")
      ->type_name("I/N");
  command.add_option("--ray", options.ray, "Run the jobs on this Ray cluster")
      ->type_name("ADDRESS");
  command.add_option("--ray-python", options.ray_python, "The interpreter that has Ray")
      ->type_name("PATH");
  // How the launcher runs one node's share.
  command.add_option("--relay", options.relay)->group("");
  command
      .add_option("--baseline-python", campaign.baseline_python,
                  "Report only what is right in the framework that this interpreter has")
      ->type_name("PATH");
}

void add_campaign_flags(CLI::App& command, Options& options) {
  CampaignSettings& campaign = options.campaign;
  add_duration(command, "--time", "How long to search (default: 60s, or no limit with --runs)",
               [&campaign](double seconds) { campaign.seconds = seconds; });
  command.add_option("--runs", campaign.runs, "Stop after this many cases")
      ->check(CLI::PositiveNumber);
  add_jobs_flag(command, options);
  command.add_option("--out", options.out,
                     "The campaign folder; an existing one resumes (default: tensorsift-out)");
  add_gate_flags(command, options);
  add_blind_flag(command, campaign);
  add_machine_flags(command, options);
  command.parse_complete_callback([&] {
    if (!campaign.seconds && !campaign.runs) campaign.seconds = kDefaultSeconds;
    if (!options.out.empty()) return;
    // The findings of another search would be replayed, and fail this one.
    const std::string own =
        campaign.file.empty() ? options.target.fault : "file-" + campaign.file.stem().string();
    options.out = own.empty() ? "tensorsift-out" : "tensorsift-out/" + own;
  });
}

void add_verify_flags(CLI::App& command, Options& options) {
  add_target_flags(command, options);
  add_filter_flags(command, options.campaign);
  command.add_option("--property", options.properties, "Only these, separated by commas")
      ->delimiter(',');
  command.add_flag("--list", options.lists, "List the properties, and check none");
  command.add_flag("--short", options.is_short, "Check the short form of each property");
  command.add_option("--runs", options.campaign.runs, "Cases for each property")
      ->check(CLI::PositiveNumber);
  add_jobs_flag(command, options);
  command.add_option("--out", options.out,
                     "The folder for findings and the report (default: tensorsift-out/verify)");
  add_gate_flags(command, options);
  command.parse_complete_callback([&options] {
    const std::string& fault = options.target.fault;
    if (options.out.empty())
      options.out = "tensorsift-out/verify" + (fault.empty() ? "" : "-" + fault);
  });
}

void add_accept_flags(CLI::App& command, Options& options) {
  command.add_option("folder", options.out)->required();
  command.add_option("--known", options.known, "The file to add them to")->required();
  command
      .add_option("--versions", options.limits.versions,
                  "Only for these versions of the framework, such as '2.14.*' or '<2.15'")
      ->allow_extra_args(false);
  command.add_option("--device", options.limits.device, "Only for this device")
      ->check(one_of("device", {"cpu", "cuda"}));
}

void add_selftest_flags(CLI::App& command, Options& options) {
  CampaignSettings& campaign = options.campaign;
  command.add_option("--fault", options.faults, "Only these faults, separated by commas")
      ->delimiter(',')
      ->check(check_faults);
  add_device_flag(command, options.target);
  add_duration(command, "--time", "How long to search for each (default: 60s)",
               [&campaign](double seconds) { campaign.seconds = seconds; });
  add_duration(command, "--linger",
               "How long to search on after a finding, to count repeats (default: 5s)",
               [&campaign](double seconds) { campaign.seconds_after_finding = seconds; });
  command.add_option("--runs", campaign.runs, "Give up on each after this many cases")
      ->check(CLI::PositiveNumber);
  add_seed_flag(command, campaign);
  add_blind_flag(command, campaign);
  command.add_option("--jobs", campaign.jobs, "Faults at a time (default: all cores)")
      ->check(CLI::Range(1, 1024));
  command.add_option("--out", options.out, "Keep each fault's campaign in this folder");
  command.parse_complete_callback([&campaign] {
    if (!campaign.seconds && !campaign.runs) campaign.seconds = kDefaultSeconds;
    campaign.seconds_after_finding = campaign.seconds_after_finding.value_or(kDefaultLingerSeconds);
  });
}

int execute(const std::string& name, int (*command)(const Options&), Options& options) try {
  const ScratchFolder scratch;
  const Watchdog watchdog(scratch.path());
  options.target.scratch = scratch.path();
  const int status = command(options);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw FatalError("cannot write all of the standard output");
  return status;
} catch (const std::exception& error) {
  report_failure(name, options, error.what());
  throw;
}

int run(int argc, char** argv) {
  catch_stop_signals();
  Options options;
  options.campaign.seed = std::random_device()() % 1'000'000;
  options.campaign.jobs = static_cast<int>(usable_cores().size());
  int (*chosen)(const Options&) = nullptr;

  CLI::App app("Finds programs that a deep-learning framework runs wrongly.", "tensorsift");
  app.set_version_flag("--version", "tensorsift " TENSORSIFT_VERSION);
  app.require_subcommand(0, 1);
  const auto command = [&](const char* name, const char* help,
                           int (*body)(const Options&)) -> CLI::App& {
    CLI::App& added = *app.add_subcommand(name, help);
    added.add_flag("--json", options.json, "Print JSON alone on standard output");
    added.final_callback([&chosen, body] { chosen = body; });
    return added;
  };

  CLI::App& fuzz = command("fuzz", "Run a campaign", fuzz_command);
  fuzz.add_option("file", options.campaign.file, "Search around the inputs of this snippet file");
  add_target_flags(fuzz, options);
  add_generator_flags(fuzz, options);
  add_campaign_flags(fuzz, options);

  add_verify_flags(command("verify", "Check the properties", verify_command), options);

  add_selftest_flags(command("selftest", "Fuzz each planted fault of the engine", selftest_command),
                     options);

  CLI::App& replay =
      command("replay", "Judge snippet files, scripts or stored cases", replay_command);
  replay.add_option("files", options.files)->required();
  add_target_flags(replay, options);
  replay.add_flag("--explain", options.explains, "Show the evidence for each verdict");
  replay
      .add_option("--baseline-python", options.campaign.baseline_python,
                  "Also give the verdict in the framework that this interpreter has")
      ->type_name("PATH");

  CLI::App& minimize = command("minimize", "Write a minimal reproducer", minimize_command);
  minimize.add_option("file", options.files)->required()->expected(1);
  minimize.add_option("-o,--out", options.out, "The reproducer to write")->required();
  add_duration(minimize, "--time", "How long to reduce (default: 5m)",
               [&options](double seconds) { options.minimize_seconds = seconds; });
  add_target_flags(minimize, options);

  CLI::App& generate = command("generate", "Write snippet files", generate_command);
  generate.add_option("--count", options.count, "How many")->required()->check(CLI::PositiveNumber);
  generate.add_option("--out", options.out, "The folder to write to")->required();
  add_target_flags(generate, options);
  add_generator_flags(generate, options);

  CLI::App& report = command("report", "Write a campaign's report", report_command);
  report.add_option("folder", options.out)->required();
  add_gate_flags(report, options);

  add_accept_flags(command("accept", "Take a campaign's findings as known", accept_command),
                   options);

  CLI::App& merge = command("merge", "Combine campaign folders", merge_command);
  merge.add_option("folders", options.files)->required();
  merge.add_option("--out", options.out, "The folder to add them to")->required();
  add_gate_flags(merge, options);
  add_target_flags(merge, options);

  CLI::App& prune = command("prune", "Reduce a corpus to what adds coverage", prune_command);
  prune.add_option("folder", options.out)->required();
  add_target_flags(prune, options);

  add_target_flags(
      command("targets", "List the targets, and say which are usable here", targets_command),
      options);
  CLI::App& ops =
      command("ops", "List the operators; with --target, its catalogue too", ops_command);
  add_target_flags(ops, options);
  ops.add_option("--ops", options.campaign.filter.operators,
                 "Check only these, separated by commas")
      ->delimiter(',');
  ops.add_flag("--check", options.checks_rows,
               "Run each row of the catalogue on eager, and list those that fail");
  command("faults", "List the engine's planted faults", faults_command);

  CLI::App& check = *command("check", "", check_command).group("");
  check.add_option("--channel", options.target.channel)->required();
  check.add_option("--runs", options.campaign.runs);
  add_seed_flag(check, options.campaign);

  try {
    app.parse(argc, argv);
    if (chosen == nullptr) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UserError(usage_error(app, error));
  }
  return execute(app.get_subcommands()[0]->get_name(), chosen, options);
}

}  // namespace
}  // namespace tensorsift

int main(int argc, char** argv) {
  try {
    return tensorsift::run(argc, argv);
  } catch (const tensorsift::Interrupted&) {
    std::fputs("tensorsift: interrupted\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tensorsift: %s\n", error.what());
  }
  return tensorsift::kCannotRun;
}
