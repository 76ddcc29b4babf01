// The engine's elementwise kernels on the GPU, on every input of 32 bits.
#include <absl/strings/str_format.h>
#include <unistd.h>

#include <algorithm>

#include "cuda/sweeps/sweep.h"
#include "properties/property.h"
#include "targets/native/native_engine.h"

namespace tensorsift {
namespace {

using cuda::SweptOperator;
using cuda::WorstCase;

constexpr int64_t kSampledInputs = 1 << 16;
constexpr unsigned kLongestSweepSeconds = 120;

Value column(std::span<const WorstCase> cases, double WorstCase::* member, DType dtype) {
  Array array = Array::zeros(dtype, {std::ssize(cases)});
  for (size_t i = 0; i < cases.size(); ++i) array[i].real = Interval::exactly(cases[i].*member);
  return Value::of(std::move(array));
}

DType input_dtype(const SweptOperator& op) {
  return op.takes_pairs ? DType::kFloat16 : DType::kFloat32;
}

Case case_of(const SweptOperator& op, const Operator& row, std::span<const WorstCase> worst) {
  Case test_case{.parameters = {"x"},
                 .calls = {{Node::literal(column(worst, &WorstCase::x, input_dtype(op)))}}};
  if (op.takes_pairs) {
    test_case.parameters.emplace_back("y");
    test_case.calls[0].push_back(Node::literal(column(worst, &WorstCase::y, input_dtype(op))));
  }
  Node use{Node::Kind::kApply, row.name};
  for (const std::string& name : test_case.parameters) use.children.push_back(Node::variable(name));
  for (const double setting : op.settings)
    use.children.push_back(Node::literal(Value::real(setting)));
  while (use.children.size() < row.parameters.size())
    use.children.push_back(Node::literal(*row.parameters[use.children.size()].default_value));
  test_case.body = {Node::of(Node::Kind::kReturn, {use})};
  return test_case;
}

// Runs the worst cases as an ordinary case. If that passes, the sweep's own results are judged too,
// since a kernel may go wrong only on a tensor as long as the sweep's.
std::optional<Failure> judged(Target& target, const Stage& on_gpu, const Case& test_case,
                              std::span<const WorstCase> worst) {
  Trial trial(target, test_case, evaluate(test_case, target.dialect()));
  trial.run(on_gpu);
  if (trial.failure()) return trial.failure();
  std::vector<CallRecord> swept = trial.eager();
  swept[0].result =
      column(worst, &WorstCase::result, trial.expected().calls[0].result.array->dtype);
  const Judgement judgement = judge(trial.expected(), trial.eager(), swept,
                                    {target.dialect(), target.dialect().features_of(on_gpu.name)});
  if (!judgement.divergence) return std::nullopt;
  return Failure{on_gpu.name, *judgement.divergence};
}

std::vector<Table::Cell> row_of(const SweptOperator& op, const cuda::SweepResult& result,
                                double seconds, const std::optional<Failure>& failure) {
  const WorstCase& worst = result.worst[0];
  const std::string inputs = op.takes_pairs ? absl::StrFormat("%.5g, %.5g", worst.x, worst.y)
                                            : absl::StrFormat("%.9g", worst.x);
  return {{std::string(op.name)},
          {std::to_string(result.inputs)},
          {absl::StrFormat("%.3g", worst.ulps)},
          {worst.ulps > 0 ? inputs : ""},
          {absl::StrFormat("%.3f", seconds)},
          {failure ? "wrong at " + failure->stage : "allowed", failure.has_value()}};
}

Outcome sweep_all(const CheckContext& context, bool takes_pairs) {
  Target& target = context.target;
  if (target.framework() != "engine") return {.note = "it sweeps the engine's own kernels"};
  if (target.device() != "cuda") {
    const std::string problem = engine_gpu().problem;
    return {.note = "it needs --device cuda" + (problem.empty() ? "" : ": " + problem)};
  }
  const EngineGpu gpu = engine_gpu();
  const bool is_sample = context.is_short || gpu.is_simulated;
  const std::string what = takes_pairs ? "pairs of float16 values" : "float32 values";
  const std::string extent =
      (is_sample ? absl::StrFormat("a strided sample of %d of the", kSampledInputs) : "all") +
      " 2^32 " + what + " (GPU: " + gpu.name + ")";
  Table table{.title = "GPU kernels on " + what,
              .note = "Against double precision, for " + extent + ".",
              .columns = {"operator", "inputs", "worst ULP", "at", "seconds", "reference"}};
  Outcome outcome;
  start_engine_gpu();
  for (const SweptOperator& op : cuda::swept_operators()) {
    const Operator* row = find_operator(op.name);
    if (op.takes_pairs != takes_pairs || !context.profile.dtypes.contains(input_dtype(op)) ||
        std::ranges::count(context.profile.operators, row) == 0)
      continue;
    if (stop_requested()) throw Interrupted{};
    // No worker can sweep, so the checker's limit on work in its own process is for each kernel.
    alarm(kLongestSweepSeconds);
    const Clock::time_point start = Clock::now();
    const cuda::SweepResult result =
        cuda::sweep(op, is_sample ? kSampledInputs : cuda::kEveryInput);
    const double seconds = seconds_since(start);
    const Case test_case = case_of(op, *row, result.worst);
    const std::optional<Failure> failure =
        judged(target, target.stage(std::string("eager") + kOnCuda), test_case, result.worst);
    if (failure) {
      outcome.violations.push_back(
          {test_case, *failure, /*is_incidental=*/device_of(failure->stage) == "cpu"});
    }
    table.rows.push_back(row_of(op, result, seconds, failure));
    ++outcome.cases;
    ++outcome.operators[row->name][std::string(name_of(input_dtype(op)))].judged;
  }
  if (outcome.cases == 0) return {.note = "--ops and --dtypes leave it no kernel"};
  outcome.note = absl::StrFormat("%d kernels, each for %s", outcome.cases, extent);
  outcome.tables.push_back(std::move(table));
  return outcome;
}

}  // namespace

std::vector<Property> device_properties() {
  const bool is_exhaustive = !engine_gpu().is_simulated;
  return {
      {"gpu-float32", "Each unary kernel of the GPU is within its budget on every float32 value.",
       [](const CheckContext& context) { return sweep_all(context, false); }, is_exhaustive},
      {"gpu-float16-pairs",
       "Each binary kernel of the GPU is within its budget on every pair of float16 values.",
       [](const CheckContext& context) { return sweep_all(context, true); }, is_exhaustive}};
}

}  // namespace tensorsift
