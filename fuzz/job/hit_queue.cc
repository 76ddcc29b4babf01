#include "fuzz/job/hit_queue.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <fstream>

#include "base/user_error.h"
#include "triage/identity/signature.h"
#include "triage/store/campaign_store.h"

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

}  // namespace

Hit HitQueue::read(const Path& file) try {
  return hit_from_json(Json::parse(read_file(file)));
} catch (const std::exception& error) {
  // Set aside, so that the next run gets past it.
  const Path kept = file.parent_path() / (".damaged-" + file.filename().string());
  std::filesystem::rename(file, kept);
  throw FatalError(file.string() + " is damaged, and is now " + kept.string() + ": " +
                   error.what());
}

HitQueue::HitQueue(const Path& campaign, const Target& target)
    : hits_(campaign / "waiting" /
            absl::StrReplaceAll(Path(target.settings().name).filename().string(), {{":", "-"}})),
      examined_(campaign / kExaminedFile),
      locks_(target.settings().scratch / "claims") {
  make_folder(locks_);
  make_folder(hits_);
}

Path HitQueue::submit(const Hit& hit) {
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
  return hits_ / name;
}

std::optional<HitQueue::Claim> HitQueue::claim(const Path& file) const {
  auto lock = std::make_unique<FileLock>(locks_ / file.filename());
  if (lock->try_lock() || !std::filesystem::exists(file)) return std::nullopt;
  return Claim{file, std::move(lock)};
}

std::optional<HitQueue::Claim> HitQueue::claim_next() const {
  std::vector<Path> files = queued_files(hits_);
  std::ranges::sort(files);
  for (const Path& file : files) {
    if (std::optional<Claim> claimed = claim(file)) return claimed;
  }
  return std::nullopt;
}

size_t HitQueue::count_attempt(const Path& file) const {
  const Path marks = locks_ / file.filename() += ".attempts";
  write_file(marks, (std::filesystem::exists(marks) ? read_file(marks) : "") + ".");
  return std::filesystem::file_size(marks);
}

void HitQueue::drop(const Path& file) const {
  // Without this line a merge keeps its copy of the hit, which is examined again and no worse.
  std::ofstream(examined_, std::ios::app) << id_of(read_file(file)) << '\n';
  std::filesystem::remove(file);
  std::filesystem::remove(locks_ / file.filename());
  std::filesystem::remove(locks_ / file.filename() += ".attempts");
}

size_t HitQueue::pending() const { return queued_files(hits_).size(); }

}  // namespace tensorsift
