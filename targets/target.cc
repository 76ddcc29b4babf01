#include "targets/target.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/advice.h"
#include "base/user_error.h"
#include "targets/native/native_engine.h"
#include "targets/worker/replies.h"

namespace tensorsift {
namespace {

std::string without_device(const std::string& name) {
  return std::string(absl::StripSuffix(name, kOnCuda));
}

bool is_adapter_file(const std::string& name) { return absl::EndsWithIgnoreCase(name, ".py"); }

// A path may hold colons, so a stage is only what follows the last one, after any ".py".
std::pair<std::string, std::string> split_target(const std::string& target) {
  const std::string name = without_device(target);
  const size_t colon = name.rfind(':');
  const bool has_stage = colon != std::string::npos && !is_adapter_file(name);
  std::string framework = has_stage ? name.substr(0, colon) : name;
  // However it is typed, one file is one target.
  if (is_adapter_file(framework))
    framework = std::filesystem::absolute(framework).lexically_normal();
  return {framework, has_stage ? name.substr(colon + 1) : ""};
}

}  // namespace

bool names_an_adapter(const std::string& target) {
  return is_adapter_file(split_target(target).first);
}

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
    : settings_(std::move(settings)),
      framework_(split_target(settings_.name).first),
      worker_stage_(split_target(settings_.name).second),
      cache_(settings_.scratch, settings_.cache_megabytes) {
  const bool is_file = is_adapter_file(framework_);
  if (!is_file && std::ranges::count(kFrameworks, framework_) == 0) {
    throw UserError("unknown target '" + framework_ + "', which is no framework and no .py file" +
                    advice_on(framework_, names_of(kFrameworks)));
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
  python_minor_ = hello.value("python_minor", 0);
  dialect_ = make_dialect(hello.at("dialect"));
  if (!hello.at("differentiates").get<bool>()) dialect_.features.remove(Feature::kGradients);
  if (!hello.at("seeds").get<bool>()) dialect_.features.remove(Feature::kRandom);
  for (const Json& description : hello.at("stages")) {
    Stage& stage = all_stages_.emplace_back(stage_from(description));
    stage.timeout_seconds = settings_.timeout_seconds.value_or(stage.timeout_seconds);
    stage.device = device_of(full_name(stage.name));
    stage.terms.shares_eagers_device = stage.device == all_stages_.front().device;
    // Options are the adapter's to interpret.
    stage.is_native =
        framework_ == "engine" && settings_.options.empty() &&
        (stage.cpu_name() == "eager" || !dialect_.features_of(stage.name).has(Feature::kPython));
  }
  select_stages(settings_.name);
}

Catalogue Target::read_catalogue() try {
  const Json reply = request({{"op", "catalogue"}, {"own_python", default_python("engine")}});
  Catalogue catalogue(reply.at("rows").get<std::string>());
  catalogue.problem = reply.at("problem");
  for (const Json& variation : reply.at("variations")) {
    catalogue.variations.push_back(
        {variation.at("options"), variation.at("percent"), variation.at("stage"),
         variation.value("trains", true), variation.value("is_a_shortcut", false),
         variation.value("favours", ""), variation.value("needs_large_inputs", false)});
    if (const std::string& pattern = catalogue.variations.back().favours;
        !RE2(pattern, RE2::Quiet).ok())
      throw UserError("a variation favours '" + pattern +
                      "', which is no regular expression of RE2");
  }
  // Whether another is drawn may depend on them.
  std::ranges::stable_partition(catalogue.variations, &Variation::is_a_shortcut);
  return catalogue;
} catch (const Json::exception& error) {
  throw UserError(std::string("the adapter's catalogue or variations are malformed: ") +
                  error.what());
} catch (const WorkerLost& loss) {
  throw UserError("reading the catalogue ends the worker" + loss.explanation());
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
  const std::string asked = split_target(name).second;
  const auto is_concerned = [&](const Stage& one) {
    return one.is_optional && (one.name == asked || one.name == worker_stage_);
  };
  if (asked != worker_stage_ && std::ranges::any_of(all_stages_, is_concerned)) return false;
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
    return candidate.usable &&
           (asked.empty() ? !candidate.is_optional
                          : std::ranges::count(wanted, candidate.cpu_name()) > 0);
  });
  if (stages_.empty()) throw UserError(framework_ + " has no usable stage");
  if (stages_.back().is_upstream) {
    throw UserError("nothing could fail on " + full_name(asked) + ", as it is upstream of " +
                    full_name(all_stages_.back().name));
  }
  // Whatever is kept by the target's name is then kept apart for each device.
  settings_.name = without_device(name) + (has_gpu ? kOnCuda : "");
}

const Stage& Target::stage(std::string_view name) const {
  const auto found = std::ranges::find(all_stages_, name, &Stage::name);
  if (found != all_stages_.end()) return *found;
  if (framework_ == "torch" && name == "backend")
    throw UserError("torch:backend needs --backend MODULE:NAME");
  throw UserError(framework_ + " has no stage '" + std::string(name) + "'" +
                  advice_on(name, names_of(all_stages_, &Stage::name)));
}

bool Target::is_leaf(const Stage& stage) const {
  return std::ranges::none_of(stages_, [&stage](const Stage& other) {
    return other.parent == stage.name && other.device == stage.device;
  });
}

}  // namespace tensorsift
