#include "fuzz/campaign/prune.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/user_error.h"
#include "fuzz/job/coverage.h"
#include "fuzz/job/job.h"
#include "grammar/grammar.h"
#include "targets/measured/measured_oracle.h"
#include "targets/trial.h"

namespace tensorsift {
namespace {

std::vector<Path> smallest_first(const Path& folder) {
  std::vector<std::pair<uintmax_t, Path>> sized;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_regular_file()) sized.emplace_back(entry.file_size(), entry.path());
  }
  std::ranges::sort(sized);
  std::vector<Path> files;
  files.reserve(sized.size());
  for (auto& [size, path] : sized) files.push_back(std::move(path));
  return files;
}

// False if it is no case for this target, or diverges.
bool runs_well(Target& target, const Path& file) try {
  const Case test_case = parse_corpus_case(read_file(file), target.dialect());
  std::optional<Evaluation> expected = oracle_for(target, test_case).expect(test_case);
  if (!expected || !features_of(target).covers(expected->used)) return false;
  Trial trial(target, test_case, *std::move(expected));
  trial.run_all();
  return !trial.failure() && !trial.refused_call();
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

Pruning prune_corpus(Target& target, const Path& corpus,
                     const std::function<void(const Pruning&)>& on_progress) {
  const std::vector<Path> files = smallest_first(corpus);
  Pruning result{.files = static_cast<int64_t>(files.size())};
  std::vector<uint32_t> ids;
  target.on_coverage = [&ids](std::string_view words) {
    for_each_reported(words, [&ids](uint32_t id, uint8_t) { ids.push_back(id); });
  };
  std::vector<std::pair<Path, std::vector<uint32_t>>> reached;
  absl::flat_hash_map<uint32_t, int> cases_reaching;
  for (const Path& file : files) {
    if (stop_requested()) throw Interrupted{};
    ids.clear();
    if (runs_well(target, file)) {
      std::ranges::sort(ids);
      ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
      for (uint32_t id : ids) ++cases_reaching[id];
      reached.emplace_back(file, ids);
    } else {
      ++result.unjudged;
    }
    ++result.examined;
    result.coverage = static_cast<int64_t>(cases_reaching.size());
    on_progress(result);
  }
  target.on_coverage = nullptr;
  if (result.coverage == 0 && !files.empty()) {
    throw UserError(target.settings().name + " reported no coverage for any case of " +
                    corpus.string() + ", so nothing was removed");
  }
  // The largest go first. A Python framework reports a line only once, and so for its smallest
  // case.
  for (auto entry = reached.rbegin(); entry != reached.rend(); ++entry) {
    const auto& [file, own] = *entry;
    if (std::ranges::any_of(own, [&](uint32_t id) { return cases_reaching[id] == 1; })) continue;
    for (uint32_t id : own) --cases_reaching[id];
    result.removed += std::filesystem::remove(file);
  }
  return result;
}

}  // namespace tensorsift
