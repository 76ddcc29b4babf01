#include "fuzz/prune.h"

#include <algorithm>

#include "fuzz/coverage.h"
#include "fuzz/job.h"
#include "reference/case_json.h"
#include "reference/errors.h"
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
  const Case test_case = parse_case(read_file(file));
  std::optional<Evaluation> expected = try_evaluate(test_case, target.dialect());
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
  Coverage& coverage = Coverage::create();
  std::string words;
  target.on_coverage = [&words](std::string_view more) { words += more; };
  std::vector<Path> needless;
  for (const Path& file : files) {
    if (stop_requested()) throw Interrupted{};
    words.clear();
    if (!runs_well(target, file)) {
      ++result.unjudged;
    } else if (!coverage.add_reported(words)) {
      needless.push_back(file);
    }
    ++result.examined;
    result.coverage = coverage.size();
    on_progress(result);
  }
  target.on_coverage = nullptr;
  if (result.coverage == 0 && !files.empty()) {
    throw UserError(target.settings().name + " reported no coverage for any case of " +
                    corpus.string() + ", so nothing was removed");
  }
  for (const Path& file : needless) result.removed += std::filesystem::remove(file);
  return result;
}

}  // namespace tensorsift
