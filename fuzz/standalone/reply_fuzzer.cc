// Reads damaged replies of a worker. Each must be refused with a cause, or else survive being
// judged. An input is a stored case, a newline, and the reply to running it; or a newline and the
// reply to `hello`.
#include "fuzz/generator.h"
#include "fuzz/standalone/harness.h"
#include "reference/case_json.h"
#include "reference/errors.h"
#include "targets/replies.h"

namespace tensorsift {
namespace {

constexpr int kFreshPercent = 3;
constexpr int kHelloPercent = 5;

constexpr const char* kHello = R"json({
  "dialect": {"extends": "numpy", "name": "mine", "dtypes": "bool floats", "features": "errors",
              "stage_lacks": {"jit": "errors"}, "promotion": {"default_float": "float32"},
              "attributes": {"size": "method shape"},
              "operators": [{"names": "sin cos:cosine", "function": ["np.{name}({x})"]}]},
  "stages": [{"name": "jit", "parent": "eager", "usable": true, "why": "", "packs": true,
              "compiles": true, "passes": ["fold"], "executor": "", "timeout": 1.5}]})json";

const Dialect& dialect() { return builtin_dialect("engine"); }

struct Exchange {
  std::string_view stored_case;
  std::string_view reply;
};

Exchange split(std::string_view input) {
  const size_t end = input.find('\n');
  if (end == std::string_view::npos) return {"", input};
  return {input.substr(0, end), input.substr(end + 1)};
}

Json list_of(const std::vector<Value>& values) {
  Json list = Json::array();
  for (const Value& value : values) list.push_back(to_json(value));
  return list;
}

// What a correct framework might answer.
Json reply_to(const Case& test_case) {
  Json calls = Json::array();
  for (const CallRecord& record : evaluate(test_case, dialect()).calls) {
    Json call = {{"result", to_json(record.result)},
                 {"arguments", list_of(record.arguments)},
                 {"globals", to_json(record.globals)},
                 {"gradients", list_of(record.gradients)}};
    for (Json& argument : call["arguments"]) {
      if (argument.contains("bytes")) argument["storage"] = &argument - &call["arguments"][0];
    }
    if (record.status == CallRecord::Status::kRaised) {
      call["raised"] = {{"type", record.error.type},
                        {"bases", Json::array({"Exception"})},
                        {"message", record.error.message},
                        {"where", ""}};
    }
    calls.push_back(std::move(call));
  }
  return {{"runs", Json::array({{{"calls", calls}, {"compiled", 1}}})}};
}

void read_hello(const Json& reply) {
  make_dialect(reply.value("dialect", Json()));
  for (const Json& stage : reply.value("stages", Json())) stage_from(stage);
}

void judge_runs(const Case& test_case, const Json& reply) {
  const std::optional<Evaluation> expected = try_evaluate(test_case, dialect());
  for (const Json& json : reply.value("runs", Json())) {
    const Run run = run_from(json);
    if (expected && run.calls.size() == expected->calls.size())
      judge(*expected, run.calls, run.calls, {dialect(), dialect().features});
  }
}

}  // namespace

bool test_input(std::string_view input) try {
  const auto [stored_case, line] = split(input);
  const Json reply = parse_reply(line);
  if (stored_case.empty()) {
    read_hello(reply);
  } else {
    judge_runs(parse_case(stored_case), reply);
  }
  return true;
} catch (const UserError&) {
  return true;
}

std::string breed_input(std::string_view input, std::string_view other, Choices& choices) {
  static const Profile profile(dialect(), dialect().features);
  const auto [stored_case, reply] = split(input);
  if (reply.starts_with('{') && !choices.percent(kFreshPercent))
    return std::string(stored_case) + "\n" + damage_json(reply, split(other).reply, choices);
  if (choices.percent(kHelloPercent)) return std::string("\n") + kHello;
  const Case test_case = generate(profile, choices);
  return serialize(test_case) + "\n" + reply_to(test_case).dump();
}

}  // namespace tensorsift
