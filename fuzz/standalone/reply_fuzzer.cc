// Reads damaged replies of a worker. Each must be refused with a cause, or else survive being
// judged. An input is a stored case, a newline, and the records of running it, as they are before
// base64; or a newline and the line that answers `hello`.
#include <absl/strings/escaping.h>

#include "fuzz/generate/generator.h"
#include "fuzz/standalone/harness.h"
#include "reference/language/case_json.h"
#include "reference/language/element_bytes.h"
#include "targets/worker/records.h"
#include "targets/worker/replies.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace tensorsift {
namespace {

constexpr int kFreshPercent = 3;
constexpr int kHelloPercent = 5;
constexpr size_t kRoomToGrow = 64;

constexpr const char* kHello = R"json({
  "dialect": {"extends": "numpy", "name": "mine", "dtypes": "bool floats", "features": "errors",
              "stage_lacks": {"jit": "errors"}, "promotion": {"default_float": "float32"},
              "attributes": {"size": "method shape"},
              "operators": [{"names": "sin cos:cosine", "function": ["np.{name}({x})"]}]},
  "stages": [{"name": "jit", "parent": "eager", "usable": true, "why": "", "packs": true,
              "compiles": true, "passes": ["fold"], "executor": "", "timeout": 1.5}]})json";

const Dialect& dialect() { return builtin_dialect("engine"); }

struct HitQueue {
  std::string_view stored_case;
  std::string_view reply;
};

HitQueue split(std::string_view input) {
  const size_t end = input.find('\n');
  if (end == std::string_view::npos) return {"", input};
  return {input.substr(0, end), input.substr(end + 1)};
}

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string sized(std::string_view text) { return bytes_of<uint32_t>(text.size()).append(text); }

template <typename Items, typename Encode>
std::string listed(const Items& items, const Encode& encode) {
  std::string bytes = bytes_of<uint32_t>(items.size());
  for (const auto& item : items) bytes += encode(item);
  return bytes;
}

std::string encoded(const Value& value) {
  using Kind = Value::Kind;
  if (const auto& array = value.array) {
    return "tanp"[static_cast<int>(array->container)] + sized(name_of(array->dtype)) +
           listed(array->shape, bytes_of<int64_t>) + bytes_of<int8_t>(array->requires_grad) +
           bytes_of<int32_t>(-1) + sized(to_bytes(*array));
  }
  if (value.is_sequence())
    return (value.kind == Kind::kTuple ? '(' : '[') + listed(value.items(), encoded);
  if (value.collection) {
    return (value.kind == Kind::kDict ? '{' : '.') + listed(value.collection->keys, sized) +
           listed(value.items(), encoded);
  }
  if (value.kind == Kind::kDType) return 'D' + sized(name_of(value.dtype));
  return value.kind == Kind::kText ? 'S' + sized(value.text) : "N";
}

std::string encoded_call(const CallRecord& call) {
  const std::string outcome = call.status == CallRecord::Status::kRaised
                                  ? '!' + sized(call.error.type) +
                                        listed(std::array{"Exception"}, sized) +
                                        sized(call.error.message) + sized("") + '\0'
                                  : '=' + encoded(call.result);
  return outcome + listed(call.arguments, encoded) + encoded(call.globals) +
         listed(call.gradients, encoded) + listed(call.steps, encoded);
}

// What a correct framework might answer.
std::string records_of(const Case& test_case) {
  return sized("") + bytes_of<int32_t>(1) +
         listed(evaluate(test_case, dialect()).calls, encoded_call);
}

std::string damage_bytes(std::string_view bytes) {
  std::string damaged = std::string(bytes).append(kRoomToGrow, '\0');
  damaged.resize(
      LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(damaged.data()), bytes.size(), damaged.size()));
  return damaged;
}

void read_hello(const Json& reply) {
  make_dialect(reply.value("dialect", Json()));
  for (const Json& stage : reply.value("stages", Json())) stage_from(stage);
}

std::vector<Run> read_runs(std::string_view records) {
  const std::string line = "{}\t" + absl::Base64Escape({records.data(), records.size()});
  return records_from(parse_reply(line)).runs;
}

void judge_runs(const Case& test_case, const std::vector<Run>& runs) {
  const std::optional<Evaluation> expected = try_evaluate(test_case, dialect());
  for (const Run& run : runs) {
    if (expected && run.calls.size() == expected->calls.size())
      judge(*expected, run.calls, run.calls, {dialect(), dialect().features});
  }
}

}  // namespace

bool test_input(std::string_view input) try {
  const auto [stored_case, reply] = split(input);
  if (stored_case.empty()) {
    read_hello(parse_reply(reply));
  } else {
    judge_runs(parse_case(stored_case), read_runs(reply));
  }
  return true;
} catch (const UserError&) {
  return true;
}

std::string breed_input(std::string_view input, std::string_view other, Choices& choices) {
  static const Profile profile(dialect(), dialect().features);
  const auto [stored_case, reply] = split(input);
  if (!choices.percent(kFreshPercent)) {
    if (!stored_case.empty() && !reply.empty())
      return std::string(stored_case) + "\n" + damage_bytes(reply);
    if (reply.starts_with('{')) return "\n" + damage_json(reply, split(other).reply, choices);
  }
  if (choices.percent(kHelloPercent)) return std::string("\n") + kHello;
  const Case test_case = generate(profile, choices);
  const std::string records = records_of(test_case);
  // Throws if the encoding above is out of date, when every input would be refused unseen.
  read_runs(records);
  return serialize(test_case) + "\n" + records;
}

}  // namespace tensorsift
