#include "fuzz/job/hit_queue.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <fstream>

#include "base/user_error.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

// So many hits of each kind go ahead of the rest.
constexpr int kFewHits = 3;

std::vector<Path> queued_files(const Path& folder) {
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().string()[0] != '.') files.push_back(entry.path());
  }
  return files;
}

Hit read_hit(const Path& file) try {
  return hit_from_json(Json::parse(read_file(file)));
} catch (const std::exception& error) {
  // Set aside, so that the next run gets past it.
  const Path kept = file.parent_path() / (".damaged-" + file.filename().string());
  std::filesystem::rename(file, kept);
  throw UserError(file.string() + " is damaged, and is now " + kept.string() + ": " + error.what());
}

}  // namespace

Json to_json(const Hit& hit) {
  Json json = {{"case", to_json(hit.test_case)}, {"seconds", hit.seconds}};
  if (!hit.death.empty()) json["death"] = hit.death;
  if (hit.failure) {
    const Divergence& divergence = hit.failure->divergence;
    json["failure"] = {{"stage", hit.failure->stage},
                       {"kind", divergence.kind},
                       {"message", divergence.error.message},
                       {"where", divergence.error.where}};
  }
  return json;
}

Hit hit_from_json(const Json& json) {
  Hit hit{case_from_json(json.at("case")), std::nullopt, json.at("seconds"),
          json.value("death", "")};
  if (const auto failure = json.find("failure"); failure != json.end()) {
    hit.failure = {failure->at("stage"),
                   {.kind = failure->at("kind"),
                    .error = {.message = failure->at("message"), .where = failure->at("where")}}};
  }
  return hit;
}

HitQueue::HitQueue(const Path& campaign, const Target& target)
    : hits_(campaign / "waiting" /
            absl::StrReplaceAll(Path(target.settings().name).filename().string(), {{":", "-"}})),
      examined_(campaign / kExaminedFile),
      patterns_(target.settings().scratch / "patterns.json") {
  make_folder(hits_);
}

void HitQueue::submit(const Hit& hit) {
  const Json json = to_json(hit);
  std::string kind;
  if (hit.failure) {
    const Divergence& divergence = hit.failure->divergence;
    kind = hit.failure->stage + name_of(divergence.kind) + normalized_error(divergence);
    if (normalized_error(divergence).empty() && hit.test_case.statement_count() == 1) {
      walk_code(hit.test_case, [&kind](const Node& node) {
        kind += node.kind == Node::Kind::kApply ? node.name : "";
      });
    }
  }
  const int earlier = submitted_[kind]++;
  // Minimizing a crash takes many new workers, so it waits for the cheaper hits.
  const bool is_expensive = !hit.failure || hit.failure->divergence.is_crash_or_hang();
  const std::string name =
      absl::StrFormat("%d-%03d-%d-%06d", std::min(earlier, kFewHits) + is_expensive,
                      hit.test_case.statement_count(), getpid(), serial_++);
  write_file(hits_ / name, json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

bool HitQueue::take(const std::function<void(const Hit&)>& process) {
  const std::vector<Path> files = queued_files(hits_);
  if (files.empty()) return false;
  const Path& first = *std::ranges::min_element(files);
  process(read_hit(first));
  // Without this line a merge keeps its copy of the hit, which is examined again and no worse.
  std::ofstream(examined_, std::ios::app) << id_of(read_file(first)) << '\n';
  std::filesystem::remove(first);
  return true;
}

size_t HitQueue::pending() const { return queued_files(hits_).size(); }

void HitQueue::publish(const std::set<Pattern>& patterns) {
  const std::string text = Json(patterns).dump();
  if (text != std::exchange(latest_patterns_, text)) write_file(patterns_, text);
}

std::optional<std::set<Pattern>> HitQueue::fresh_patterns() {
  // By content, as two writes may get the same time.
  const std::string text = read_file(patterns_);
  if (text == std::exchange(latest_patterns_, text)) return std::nullopt;
  return Json::parse(text).get<std::set<Pattern>>();
}

}  // namespace tensorsift
