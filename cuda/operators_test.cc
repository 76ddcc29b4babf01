// Every operator on the device against the CPU, on random arguments that are drawn from its row.
#include <algorithm>
#include <random>

#include "cuda/test_device.h"
#include "engine/ops/family.h"

namespace tensorsift::cuda::test {
namespace {

// Draws arguments that often fit together. The same seed gives equal ones, in new storage.
class ArgumentSource {
 public:
  explicit ArgumentSource(uint64_t number) : random_(number) {
    dtype_ = static_cast<DType>(below(kDTypeCount));
    shape_.resize(below(5));
    const int64_t side = 2 + below(3);
    for (int64_t& extent : shape_) extent = side;
    if (!shape_.empty() && below(2) == 0) {
      constexpr int64_t kOddExtents[] = {0, 1, 7, 17, 33};
      shape_[below(shape_.size())] = kOddExtents[below(shape_.size() > 2 ? 3 : 5)];
    }
    has_special_values_ = below(4) == 0;
  }

  ArgumentList for_operator(const Operator& op) {
    ArgumentList arguments;
    for (const Parameter& parameter : op.parameters) {
      if (parameter.name == "out_grad") {
        arguments.emplace_back(gradient_of(op, arguments));
      } else if (parameter.name == "wrt") {
        arguments.emplace_back(std::string(op.parameters[below(op.parameters.size() - 3)].name));
      } else if (parameter.default_value && (parameter.name == "item" || below(3) == 0)) {
        arguments.push_back(*parameter.default_value);
      } else {
        arguments.push_back(for_parameter(parameter));
      }
    }
    return arguments;
  }

 private:
  int64_t below(int64_t limit) { return random_() % limit; }
  int64_t first_extent() const { return shape_.empty() ? 1 : shape_[0]; }

  // Multiples of 1/4, so that many are equal and sums are exact.
  double element(DType dtype) {
    constexpr double kSpecial[] = {NAN, INFINITY, -INFINITY, -0.0};
    if (category(dtype) == Category::kFloat && has_special_values_ && below(6) == 0)
      return kSpecial[below(4)];
    return category(dtype) >= Category::kFloat ? (below(25) - 12) / 4.0 : below(12) - 3;
  }

  // Contiguous, or at a step with its dims in reverse order.
  template <typename Element>
  Tensor tensor(DType dtype, const Shape& shape, const Element& next) {
    Tensor result = Tensor::zeros(dtype, shape);
    if (below(3) == 0) {
      Strides strides = contiguous_strides({shape.rbegin(), shape.rend()});
      for (int64_t& stride : strides) stride *= 2;
      result = Tensor::zeros(dtype, {2 * result.numel() + 1})
                   .view({shape, {strides.rbegin(), strides.rend()}, 1});
    }
    std::vector<std::complex<double>> elements(result.numel());
    for (auto& value : elements)
      value = {next(), category(dtype) == Category::kComplex ? next() : 0};
    engine::store(result, elements);
    return result;
  }

  Tensor data(DType dtype, const Shape& shape) {
    return tensor(dtype, shape, [&] { return element(dtype); });
  }

  Tensor operand() {
    const DType dtype = below(8) == 0 ? static_cast<DType>(below(kDTypeCount)) : dtype_;
    const int64_t dropped = below(5) == 0 ? below(shape_.size() + 1) : 0;
    return data(dtype, {shape_.begin() + dropped, shape_.end()});
  }

  Tensor positions() {
    const int64_t limit = shape_.empty() ? 1 : std::ranges::min(shape_) + (below(10) == 0);
    return tensor(below(2) == 0 ? kInt32 : kInt64, below(2) == 0 ? shape_ : Shape{first_extent()},
                  [&]() -> double { return below(std::max<int64_t>(limit, 1)); });
  }

  Argument scalar() {
    return below(2) == 0 ? Argument(below(6) - 1) : Argument((below(17) - 4) / 4.0);
  }

  Tensor gradient_of(const Operator& op, Arguments arguments) {
    const std::string name = op.name.substr(0, op.name.size() - std::size("grad"));
    const Operator* forward = try_find_operator(name);
    if (forward == nullptr) forward = try_find_operator(name + "_");
    if (forward == nullptr) return data(dtype_, tensor_at(arguments, 0).shape());
    Meta result = forward->infer(forward->bind(arguments))[0];
    if (!result.is_static()) result = forward->run(forward->kernel, arguments)[0].meta();
    return data(result.dtype, result.shape);
  }

  Argument for_parameter(const Parameter& parameter) {
    const std::string_view name = parameter.name;
    const bool is_position = name == "index" || name == "labels" || name == "rows";
    switch (parameter.kind) {
      case kTensor:
        if (name == "mask" || name == "condition") return data(DType::kBool, shape_);
        if (name == "learning_rate") return data(dtype_, {1});
        return is_position ? positions() : operand();
      case kOperand:
        return below(3) == 0 ? scalar() : name == "repeats" ? positions() : operand();
      case kScalar:
        return scalar();
      case ParameterKind::kBool:
        return below(2) == 0;
      case kInt:
        return name == "height" ? 4 + below(30) : below(5) - 1;
      case kInts: {
        if (name == "shape" && below(2) == 0) return shape_;
        Ints numbers(below(4));
        for (int64_t& number : numbers) number = below(3);
        return numbers;
      }
      case kDType:
        return static_cast<DType>(below(kDTypeCount));
      case kTensors:
        return Tensors{operand(), operand()};
      default:
        return below(2) == 0 ? Index{Ellipsis{}, Slice{.step = 2}} : Index{below(2), NewAxis{}};
    }
  }

  std::mt19937_64 random_;
  DType dtype_;
  Shape shape_;
  bool has_special_values_;
};

struct Outcome {
  std::string call;
  std::string error;
  Tensors tensors;  // The results, then the arguments.
  bool computed_on_host = false;
  DeviceCounts cost;
};

Outcome outcome_of(const Operator& op, uint64_t number, Backend backend) {
  Outcome outcome;
  const ArgumentList arguments = ArgumentSource(number).for_operator(op);
  op.infer(op.bind(arguments));
  for (const Argument& argument : arguments) outcome.call += to_string(argument) + " ";
  outcome.tensors = on(backend, [&] {
    Tensors tensors;
    const DeviceCounts before = device_counts();
    try {
      tensors = call(op.name, arguments);
    } catch (const Error& error) {
      outcome.error = std::string(error.python_class()) + ": " + error.what();
    }
    outcome.cost = {.launches = device_counts().launches - before.launches,
                    .downloads = device_counts().downloads - before.downloads};
    outcome.computed_on_host = !op.may_return_view && op.mutation == Mutation::kNone &&
                               !tensors.empty() && tensors[0].storage().is_on_host();
    for (const Argument& argument : arguments)
      std::ranges::copy(tensors_in(argument), std::back_inserter(tensors));
    return tensors;
  });
  return outcome;
}

// The host reads a length or checks an index that a kernel made.
bool may_wait(const Operator& op) {
  constexpr std::string_view kNames[] = {"unique",
                                         "nonzero",
                                         "masked_select",
                                         "masked_select_grad",
                                         "sort_grad",
                                         "topk_grad",
                                         "kthvalue_grad",
                                         "max_with_index_grad",
                                         "min_with_index_grad",
                                         "max_pool1d_grad",
                                         "max_pool2d_grad"};
  return std::ranges::count(kNames, op.name) > 0;
}

void compare(const Operator& op) {
  constexpr int kWanted = 30;
  const Placement placement = cuda_placement(op.name);
  int compared = 0;
  int64_t launches = 0;
  for (uint64_t number = 0; number < 8000 && compared < kWanted; ++number) {
    Outcome cpu;
    try {
      cpu = outcome_of(op, number, Backend::kCpu);
    } catch (const Error&) {
      continue;  // No kernel would run.
    }
    set_thread_order(compared % 2 == 0 ? ThreadOrder::kLastFirst : ThreadOrder::kFirstFirst);
    const Outcome device = outcome_of(op, number, Backend::kCuda);
    SCOPED_TRACE(op.name + " " + cpu.call + "from seed " + std::to_string(number));
    ASSERT_EQ(device.error, cpu.error);
    // A gradient is many steps, each of which rounds.
    const double roundings = op.is_random ? 0 : op.name.ends_with("_grad") ? 64 : 8;
    for (size_t i = 0; i < cpu.tensors.size(); ++i)
      ASSERT_TRUE(agree(cpu.tensors[i], device.tensors[i], roundings));
    if (placement.note.empty()) ASSERT_FALSE(device.computed_on_host);
    if (!may_wait(op)) ASSERT_EQ(device.cost.downloads, 0);
    compared += cpu.error.empty();
    launches += device.cost.launches;
  }
  EXPECT_GE(compared, 5) << op.name;
  EXPECT_EQ(launches == 0, placement.kind == Placement::Kind::kView) << op.name;
}

using Operators = DeviceTest;

TEST_F(Operators, GiveWhatTheCpuGives) {
  for (const Operator& op : operators()) {
    if (cuda_placement(op.name).kind != Placement::Kind::kCpu) compare(op);
  }
}

TEST(Placement, SaysWhyEachFallbackIsOne) {
  std::map<Placement::Kind, size_t> counts;
  for (const Operator& op : operators()) {
    const Placement placement = cuda_placement(op.name);
    ++counts[placement.kind];
    if (placement.kind == Placement::Kind::kCpu) EXPECT_NE(placement.note, "") << op.name;
  }
  EXPECT_LT(counts[Placement::Kind::kCpu] * 10, operators().size());
}

}  // namespace
}  // namespace tensorsift::cuda::test
