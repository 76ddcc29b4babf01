#include "fuzz/job/device_batches.h"

#include <absl/strings/str_split.h>

#include <deque>

#include "fuzz/generate/generator.h"
#include "reference/language/case_json.h"
#include "targets/native/native_engine.h"

namespace tensorsift {
namespace {

constexpr size_t kOperatorsPerProgram = 8;
constexpr int kProgramsPerBatch = 48;
// The reference takes time for each element. Long tensors come with the guided cases.
constexpr int64_t kMostElementsInBatch = 40;

}  // namespace

DeviceBatches::DeviceBatches(CaseRunner& runner, JobStatus& status, uint64_t seed)
    : runner_(runner), status_(status), choices_(seed) {
  if (std::exchange(status.holds_batch, false)) lost_batch_ = status.noted_case();
  status.note_case("");
  for (const Stage& stage : runner.target().stages()) {
    if (stage.is_native && stage.device == "cuda") stages_.push_back(&stage);
  }
  // With a case noted, the seconds that this takes would pass for a hang.
  if (applies()) start_engine_gpu();
}

Case DeviceBatches::next_program() {
  CaseBuilder builder(runner_.profile(), choices_);
  restrict_to_program(builder);
  builder.most_elements = kMostElementsInBatch;
  add_statements(builder, kOperatorsPerProgram);
  // The generator tries harder, and says so if no case can be made.
  return builder.is_long_enough() ? builder.finish()
                                  : generate_program(runner_.profile(), choices_);
}

void DeviceBatches::run_on_gpu(std::span<Trial* const> trials) {
  for (const Stage* stage : stages_) {
    ++status_.heartbeat;
    Packer().run(*stage, trials);
  }
  for (const Trial* trial : trials) runner_.end(*trial);
}

void DeviceBatches::run() {
  std::deque<Case> cases;
  std::deque<Trial> trials;
  std::vector<Trial*> members;
  std::string lines;
  for (int i = 0; i < kProgramsPerBatch && !runner_.is_done(); ++i) {
    const Case& program = cases.emplace_back(next_program());
    const std::string text = serialize(program);
    if (lines.size() + text.size() >= JobStatus::kLargestCase) break;
    status_.note_case(text);
    std::optional<Trial> trial = runner_.begin(program);
    status_.note_case("");
    if (!trial) continue;
    members.push_back(&trials.emplace_back(*std::move(trial)));
    lines += text + "\n";
  }
  status_.holds_batch = true;
  status_.note_case(lines);
  run_on_gpu(members);
  status_.note_case("");
  status_.holds_batch = false;
  status_.tally.batched += std::ranges::count_if(trials, [](const Trial& trial) {
    return trial.test_case().statement_count() >= kOperatorsPerProgram;
  });
}

void DeviceBatches::trace_lost_batch() {
  if (lost_batch_.empty()) return;
  const std::string lines = std::exchange(lost_batch_, "");
  Target& target = runner_.target();
  for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const std::string text(line);
    const Case program = parse_case(text);
    status_.note_case(text);
    Trial trial(target, program, evaluate(program, target.dialect()));
    run_on_gpu(std::array{&trial});
  }
  status_.note_case(lines);
  throw std::runtime_error("these cases ended a job together on the GPU, but none does alone");
}

}  // namespace tensorsift
