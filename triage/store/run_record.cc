#include "triage/store/run_record.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/time/clock.h>
#include <sys/utsname.h>

#include <fstream>
#include <random>

namespace tensorsift {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownVerdict, id, title, status, why)

namespace {

constexpr size_t kMostSamples = 400;

std::string processor_name() {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    if (line.starts_with("model name"))
      return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
  }
  return "unknown processor";
}

}  // namespace

std::string describe_hardware() {
  utsname system{};
  uname(&system);
  const size_t cores = usable_cores().size();
  return absl::StrFormat("%s, %d core%s, %s %s %s", processor_name(), cores, cores == 1 ? "" : "s",
                         system.sysname, system.release, system.machine);
}

RunRecord begin_run(std::string command, const TargetSettings& target, uint64_t seed) {
  std::random_device entropy;
  return {.id = absl::StrFormat("%08x%08x", entropy(), entropy()),
          .command = std::move(command),
          .target = target.name,
          .device = target.device.empty() ? "cpu" : target.device,
          .fault = target.fault,
          .seed = seed,
          .hardware = describe_hardware(),
          .started = absl::ToUnixMillis(absl::Now()) / 1000.0};
}

void RunRecord::describe(const Target& started_target) {
  version = started_target.version();
  device = started_target.device();
  for (const Stage& stage : started_target.stages()) {
    if (stage.is_upstream) upstream.insert(started_target.full_name(stage.name));
  }
  const Dialect& dialect = started_target.dialect();
  for (const auto& [row, support] : dialect.operators) {
    for (DType dtype : kAllDTypes) {
      if ((support.dtypes & dialect.dtypes).contains(dtype))
        operators[std::string(row->name)].try_emplace(std::string(name_of(dtype)));
    }
  }
}

void RunRecord::add_sample(const Sample& sample) {
  samples.push_back(sample);
  if (samples.size() <= kMostSamples) return;
  // The one whose neighbours are closest in time is missed least.
  const auto gap = [this](size_t i) { return samples[i + 1].seconds - samples[i - 1].seconds; };
  size_t densest = 1;
  for (size_t i = 2; i + 1 < samples.size(); ++i) {
    if (gap(i) < gap(densest)) densest = i;
  }
  samples.erase(samples.begin() + densest);
}

Json to_json(const RunRecord& run) {
  Json tally;
  for (const auto& [name, count] : kTallyFields) tally[name] = run.tally.*count;
  Json samples = Json::array();
  for (const Sample& sample : run.samples) {
    samples.push_back(
        {std::round(sample.seconds * 1000) / 1000, sample.cases, sample.coverage, sample.findings});
  }
  return {{"id", run.id},
          {"command", run.command},
          {"target", run.target},
          {"device", run.device},
          {"fault", run.fault},
          {"seed", run.seed},
          {"version", run.version},
          {"hardware", run.hardware},
          {"started", run.started},
          {"status", run.status},
          {"seconds", run.seconds},
          {"cpu_seconds", run.cpu_seconds},
          {"tally", tally},
          {"unconfirmed_hits", run.unconfirmed_hits},
          {"samples", samples},
          {"operators", run.operators},
          {"known", run.known},
          {"extra", run.extra},
          {"upstream", run.upstream}};
}

RunRecord run_from_json(const Json& json) {
  RunRecord run{.id = json.at("id"),
                .command = json.at("command"),
                .target = json.at("target"),
                .device = json.at("device"),
                .fault = json.at("fault"),
                .seed = json.at("seed"),
                .version = json.at("version"),
                .hardware = json.at("hardware"),
                .started = json.at("started"),
                .status = json.at("status"),
                .seconds = json.at("seconds"),
                .cpu_seconds = json.at("cpu_seconds"),
                .unconfirmed_hits = json.at("unconfirmed_hits"),
                .operators = json.at("operators"),
                .known = json.at("known"),
                .extra = json.at("extra"),
                .upstream = json.value("upstream", std::set<std::string>{})};
  for (const auto& [name, count] : kTallyFields)
    run.tally.*count = json.at("tally").value(name, int64_t{0});
  for (const Json& sample : json.at("samples"))
    run.samples.push_back({sample.at(0), sample.at(1), sample.at(2), sample.at(3)});
  return run;
}

}  // namespace tensorsift
