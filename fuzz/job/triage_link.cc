#include "fuzz/job/triage_link.h"

#include <unistd.h>

#include <thread>

#include "base/shared_memory.h"
#include "triage/store/merge.h"

namespace tensorsift {
namespace {

// CBOR, as an error's text need not be UTF-8.
void write_message(const Path& file, const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  write_file(file, bytes);
}

Json read_message(const Path& file) { return Json::from_cbor(read_file(file)); }

}  // namespace

TriageLink::TriageLink(const Path& scratch)
    : folder_(scratch / "link"), revision_(create_shared<std::atomic<int64_t>>()) {
  for (const char* name : {"results", "answers"}) make_folder(folder_ / name);
}

void TriageLink::publish(Bulletin bulletin) {
  Json folders = Json::array();
  for (auto& [verdict, folder] : bulletin.folders) {
    // One more hit is no news.
    for (Finding& finding : folder.findings) {
      finding.hits = 0;
      finding.patterns.clear();
      for (auto& [run, count] : finding.hits_by_run) count = 1;
    }
  }
  if (bulletin == bulletin_) return;
  bulletin_ = std::move(bulletin);
  for (const auto& [verdict, folder] : bulletin_.folders)
    folders.push_back({static_cast<int>(verdict), folder.folder, folder.run, folder.findings});
  write_message(folder_ / "bulletin",
                {{"folders", folders}, {"patterns", bulletin_.costly_patterns}});
  own_revision_ = ++revision_;
}

const Bulletin& TriageLink::bulletin() {
  if (const int64_t latest = revision_; std::exchange(own_revision_, latest) != latest) {
    const Json message = read_message(folder_ / "bulletin");
    bulletin_.costly_patterns = message.at("patterns").get<std::set<Pattern>>();
    for (const Json& folder : message.at("folders")) {
      bulletin_.folders[static_cast<InBaseline>(folder[0].get<int>())] = {
          folder[1].get<std::string>(), folder[2], folder[3].get<std::vector<Finding>>()};
    }
  }
  return bulletin_;
}

std::string TriageLink::send(const JobResult& result) const {
  const std::string name = std::to_string(getpid());
  write_message(folder_ / "results" / name, {{"hit", result.hit},
                                             {"folder", static_cast<int>(result.folder)},
                                             {"kind", static_cast<int>(result.outcome.kind)},
                                             {"finding", result.outcome.finding},
                                             {"derived", result.outcome.derived_conditions},
                                             {"staging", result.staging},
                                             {"error", result.error}});
  const Path answer = folder_ / "answers" / name;
  while (!std::filesystem::exists(answer)) {
    if (stop_requested()) throw Interrupted{};
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::string id = read_file(answer);
  std::filesystem::remove(answer);
  return id;
}

bool TriageLink::answer_jobs(const std::function<std::string(const JobResult&)>& record) {
  const std::vector<Path> names = files_under(folder_ / "results");
  for (const Path& name : names) {
    const Json message = read_message(folder_ / "results" / name);
    std::filesystem::remove(folder_ / "results" / name);
    const JobResult result{
        .hit = message.at("hit").get<std::string>(),
        .folder = static_cast<InBaseline>(message.at("folder").get<int>()),
        .outcome = {.kind = static_cast<HitOutcome::Kind>(message.at("kind").get<int>()),
                    .finding = message.at("finding"),
                    .derived_conditions = message.at("derived")},
        .staging = message.at("staging").get<std::string>(),
        .error = message.at("error")};
    write_file(folder_ / "answers" / name, record(result));
  }
  return !names.empty();
}

}  // namespace tensorsift
