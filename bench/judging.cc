#include <sys/wait.h>
#include <unistd.h>

#include <ctime>
#include <iostream>

#include "base/files.h"
#include "bench/measurements.h"
#include "fuzz/generate/choices.h"
#include "reference/judge/judge.h"

namespace tensorsift::bench {
namespace {

constexpr int64_t kFewestElements = 100;
constexpr double kShortestTiming = 0.1;
// Ten times the elements might take a hundred times as long.
constexpr double kLongestBeforeGrowing = 3;

struct Subject {
  const char* name;
  std::vector<const char*> operators;  // Each is applied to the result of the one before.
  bool differentiates = false;
};

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Node application(const char* name, Node operand) {
  Node node{Node::Kind::kApply, name, {std::move(operand)}};
  for (const Parameter& parameter : std::span(find_operator(name)->parameters).subspan(1)) {
    node.children.push_back(is_plain(parameter.role)
                                ? Node::literal(parameter.default_value.value_or(Value::integer(0)))
                                : Node::variable("x"));
  }
  return node;
}

// On one vector, so that a reduction, scan or sort has all the elements in one lane.
Case case_of(const Subject& subject, int64_t elements) {
  SeededChoices choices(1);
  Array x = Array::zeros(DType::kFloat32, {elements});
  for (Element& element : x.storage->elements) {
    // One term very near zero would leave the whole sum's gradient unjudged.
    const auto size = static_cast<float>(0.01 + 2 * choices.fraction());
    element.real = Interval::exactly(choices.percent(50) ? size : -size);
  }
  x.requires_grad = subject.differentiates;
  Node result = Node::variable("x");
  for (const char* name : subject.operators) result = application(name, std::move(result));
  return {.parameters = {"x"},
          .body = {Node::of(Node::Kind::kReturn, {std::move(result)})},
          .calls = {{Node::literal(Value::of(std::move(x)))}}};
}

// What a correct framework might do.
std::vector<CallRecord> right_answer(std::vector<CallRecord> calls) {
  for (CallRecord& call : calls) {
    call.result = representative(call.result);
    for (Value& argument : call.arguments) argument = representative(argument);
    for (Value& gradient : call.gradients) gradient = representative(gradient);
  }
  return calls;
}

double seconds_to_judge(const Case& test_case, double shortest = kShortestTiming) {
  const Dialect& torch = builtin_dialect("torch");
  std::vector<CallRecord> actual;
  double spent = 0;
  int rounds = 0;
  for (; rounds == 0 || spent < shortest; ++rounds) {
    double start = cpu_seconds();
    const Evaluation expected = evaluate(test_case, torch);
    spent += cpu_seconds() - start;
    if (actual.empty()) actual = right_answer(expected.calls);
    start = cpu_seconds();
    const Judgement judgement = judge(expected, actual, actual, {torch, torch.features});
    spent += cpu_seconds() - start;
    // Any of these would have ended the work early.
    if (judgement.divergence || judgement.elements == 0 || judgement.unconstrained_elements > 0)
      throw std::runtime_error("the judge did not go through a right answer");
  }
  return spent / rounds;
}

int64_t kilobytes_of(const std::string& field) {
  const std::string status = read_file("/proc/self/status");
  return std::stoll(status.substr(status.find(field) + field.size()));
}

// In a child, as the allocator would reuse what an earlier case has freed.
void print_peak_memory(const Subject& subject, int64_t elements) {
  if (const pid_t child = fork(); child != 0) {
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
      throw std::runtime_error("the process that measures memory has failed");
    return;
  }
  const int64_t before = kilobytes_of("VmRSS:");
  seconds_to_judge(case_of(subject, elements), 0);
  const int64_t bytes = (kilobytes_of("VmHWM:") - before) * 1024;
  std::cout << nlohmann::json{{"case", subject.name}, {"elements", elements}, {"bytes", bytes}}
            << '\n'
            << std::flush;
  _exit(0);
}

}  // namespace

void time_judging(int64_t most_elements) {
  const std::vector<Subject> subjects = {{"elementwise", {"exp", "mul"}},
                                         {"reduction", {"sum"}},
                                         {"scan", {"cumsum"}},
                                         {"sort", {"sort"}},
                                         {"softmax", {"softmax"}},
                                         {"gradient", {"tanh", "mul", "sum"}, true}};
  for (const Subject& subject : subjects) {
    for (int64_t elements = kFewestElements; elements <= most_elements; elements *= 10)
      print_peak_memory(subject, elements);
  }
  for (const Subject& subject : subjects) {
    double seconds = 0;
    for (int64_t elements = kFewestElements;
         elements <= most_elements && seconds < kLongestBeforeGrowing; elements *= 10) {
      seconds = seconds_to_judge(case_of(subject, elements));
      std::cout << nlohmann::json{{"case", subject.name},
                                  {"elements", elements},
                                  {"seconds", seconds}}
                << '\n';
    }
  }
}

}  // namespace tensorsift::bench
