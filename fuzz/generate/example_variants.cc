#include "fuzz/generate/example_variants.h"

#include <algorithm>

#include "base/text.h"
#include "catalogue/code.h"
#include "catalogue/program.h"
#include "reference/language/element_bytes.h"
#include "targets/measured/measured_oracle.h"

namespace tensorsift {
namespace {

// On both sides of a vector, of a block, and of a kernel's usual limits.
constexpr std::array kSmallSizes = {1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12};
constexpr std::array kMiddleSizes = {15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 100, 128, 129};
constexpr std::array kLargeSizes = {255, 256, 257, 513, 768, 1000, 1024, 1025, 2049, 4097};
// Of one input. Each case is run a dozen times.
constexpr int64_t kMostVariedElements = 40'000;
constexpr int64_t kMostVariedResults = 400'000;
constexpr int64_t kSizeInLargeExamples = 64;
constexpr int kAttemptsPerChange = 4;
constexpr int kResizedPercent = 60;
constexpr int kLayoutPercent = 35;
constexpr int kRangePercent = 60;
constexpr int kFurtherCalls = 3;
constexpr int kDynamicCallPercent = 35;
constexpr int kInputSeeds = 1000;
constexpr std::array kOtherLayouts = {
    Layout::kTransposed, Layout::kTransposed, Layout::kChannelsLast, Layout::kStrided,
    Layout::kPadded,     Layout::kOffset,     Layout::kExpanded};

enum RangeKind : uint8_t {
  kOwnRange,
  kBothSigns,
  kTies,
  kLargeRange,
  kLargeOfOneSign,
  kSmallRange
};

// Each once, and the largest first. A size of 1 mostly broadcasts.
std::vector<int64_t> sizes_in(const Case& program) {
  std::set<int64_t, std::greater<>> sizes;
  for (const Input& input : inputs_of(program))
    std::ranges::copy_if(input.shape, std::inserter(sizes, sizes.end()),
                         [](int64_t n) { return n > 1; });
  return {sizes.begin(), sizes.end()};
}

struct Results {
  int64_t elements = 0;
  bool has_nan = false;
  bool has_infinity = false;
};

Results results_in(const CallRecord& call) {
  Results results;
  const Value all =
      Value::tuple({call.result, Value::tuple(call.arguments), Value::tuple(call.gradients)});
  for_each_array(call.result,
                 [&results](const Array& array) { results.elements += number_count(array); });
  for_each_array(all, [&results](const Array& array) {
    for (int64_t i = 0, count = is_integral(array.dtype) ? 0 : number_count(array); i < count;
         ++i) {
      const Wide x = number_at(array, i);
      results.has_nan |= std::isnan(x);
      results.has_infinity |= std::isinf(x);
    }
  });
  return results;
}

}  // namespace

ExampleVariants::ExampleVariants(Target& target, Choices& choices, const Case& example)
    : target_(target), choices_(choices), example_(example) {
  for (const int64_t size : sizes_in(example)) {
    if (largest_input(example_) > kMostVariedElements && size > kSizeInLargeExamples)
      example_ = with_size(example_, size, kSizeInLargeExamples, true).value_or(example_);
  }
  const std::optional<Evaluation> seen = measured_oracle(target_).expect(example_);
  const Results own = seen && !seen->calls.empty() ? results_in(seen->calls[0]) : Results{};
  has_infinities_ = own.has_infinity;
  most_results_ = std::max(own.elements, kMostVariedResults);
}

// Where eager itself overflows, there is nothing to hold another to.
bool ExampleVariants::runs(const Case& program) {
  const std::optional<Evaluation> seen = measured_oracle(target_).expect(program);
  if (!seen || seen->calls.empty()) return refusal_ = "it does not run", false;
  const CallRecord& call = seen->calls.back();
  if (call.status == CallRecord::Status::kRaised)
    return refusal_ = "it raises " + call.error.type + ": " + first_line(call.error.message), false;
  const Results results = results_in(call);
  if (results.has_nan || (results.has_infinity && !has_infinities_))
    return refusal_ = "its result is not finite", false;
  if (results.elements > most_results_) return refusal_ = "its result is too large", false;
  return true;
}

std::optional<Case> ExampleVariants::with_size(const Case& program, int64_t old, int64_t size,
                                               bool may_edit_code) {
  // An integer argument that equals a size is that size, unless it may be an axis.
  size_t rank = 0;
  for (const Input& input : inputs_of(program)) rank = std::max(rank, input.shape.size());
  const std::string& code = program.body[0].name;
  const bool is_in_code =
      old > rank && with_integers(code, [old](int64_t n) { return n + (n == old); }) != code;
  if (is_in_code && !may_edit_code) return std::nullopt;
  // The width of a projection, say, is some multiple of that of its model.
  for (const bool with_multiples : {false, true}) {
    const auto resize = [=](int64_t n) {
      return n == old || (with_multiples && n > 0 && n % old == 0) ? n / old * size : n;
    };
    if (with_multiples && std::ranges::none_of(sizes_in(program), [old](int64_t n) {
          return n > old && n % old == 0;
        }))
      break;
    Case resized = with_sizes_changed(program, target_.dialect(), resize, is_in_code);
    if (largest_input(resized) <= std::max(kMostVariedElements, largest_input(program)) &&
        runs(resized))
      return resized;
  }
  // Or it is no size after all, or one that no input need have.
  Case resized = with_sizes_changed(
      program, target_.dialect(), [=](int64_t n) { return n == old ? size : n; }, false);
  const bool is_worth_a_try =
      is_in_code && size < old && largest_input(program) > kMostVariedElements;
  return is_worth_a_try && runs(resized) ? std::optional(std::move(resized)) : std::nullopt;
}

int64_t ExampleVariants::draw_size() {
  const int scale = choices_.weighted({45, 35, 20});
  return scale == 0   ? choices_.pick(kSmallSizes)
         : scale == 1 ? choices_.pick(kMiddleSizes)
                      : choices_.pick(kLargeSizes);
}

Case ExampleVariants::with_other_sizes(Case program, bool may_edit_code) {
  std::vector<int64_t> sizes = sizes_in(program);
  choices_.shuffle(sizes);
  for (const int64_t old : sizes) {
    if (!choices_.percent(kResizedPercent)) continue;
    for (int attempt = 0; attempt < kAttemptsPerChange / 2; ++attempt) {
      const int64_t size = draw_size();
      // It would change again with that one.
      if (std::ranges::count(sizes, size) > 0) continue;
      std::optional<Case> resized = with_size(program, old, size, may_edit_code);
      if (!resized) continue;
      program = *std::move(resized);
      break;
    }
  }
  // An example is often a batch of one.
  const std::vector<Input> inputs = inputs_of(example_);
  const auto is_one_row = [](const Input& input) {
    return input.shape.size() > 1 && input.shape[0] == 1;
  };
  if (inputs.empty() || !is_one_row(inputs[0]) || !choices_.percent(kResizedPercent))
    return program;
  size_t position = 0;
  const Case batched =
      with_inputs(program, target_.dialect(), [&, size = choices_.pick(kSmallSizes)](Input& input) {
        if (is_one_row(inputs[position++])) input.shape[0] = size;
      });
  return runs(batched) ? batched : program;
}

Case ExampleVariants::with_other_layouts(const Case& program) {
  for (int attempt = 0; attempt < kAttemptsPerChange / 2; ++attempt) {
    bool has_changed = false;
    Case other = with_inputs(program, target_.dialect(), [&](Input& input) {
      if (!choices_.percent(kLayoutPercent)) return;
      const Layout layout = choices_.pick(kOtherLayouts);
      input.layout = input.can_have(layout, target_.dialect()) ? layout : Layout::kStrided;
      has_changed = true;
    });
    if (!has_changed || runs(other)) return other;
  }
  return program;
}

void ExampleVariants::draw_range(Input& input, int kind, bool trains) {
  const auto set = [&input](double low, double high) { input.low = low, input.high = high; };
  const double reach = std::max({std::abs(input.low), std::abs(input.high)});
  if (input.selects || input.dtype == DType::kBool) {
    if (input.dtype == DType::kBool) set(0, 1);
  } else if (kind == kBothSigns) {
    set(reach > 0 ? -reach : -1, reach > 0 ? reach : 1);
  } else if (kind == kTies && !trains) {
    // At a tie a gradient may go either way.
    input.values = Input::Values::kWhole;
    set(-2, 2);
  } else if (kind == kLargeRange || kind == kLargeOfOneSign) {
    const double most = info(input.dtype).bytes == 1 ? 100 : choices_.pick({30, 100, 1000, 1000});
    const bool is_negative = input.dtype != DType::kUInt8 && choices_.percent(50);
    kind == kLargeRange ? set(-most, most)
    : is_negative       ? set(-most, -most / 5)
                        : set(most / 5, most);
  } else if (kind == kSmallRange && !is_integral(input.dtype)) {
    const double most = choices_.pick({0.03, 0.002});
    set(input.low < 0 ? -most : most / 10, most);
  } else if (input.low == input.high) {
    // Equal numbers would hide a wrong index.
    const double radius = reach > 0 ? reach / 2 : 1;
    set(input.low - radius, input.high + radius);
  }
}

std::optional<Case> ExampleVariants::with_other_values(const Case& program) {
  const std::vector<Input> inputs = inputs_of(program);
  const bool trains = std::ranges::any_of(inputs, &Input::requires_grad);
  for (int attempt = 1; attempt <= kAttemptsPerChange; ++attempt) {
    const int kind =
        attempt == kAttemptsPerChange ? kOwnRange : choices_.weighted({20, 25, 15, 20, 10, 10});
    const size_t chosen = choices_.below(std::max<size_t>(inputs.size(), 1));
    size_t position = 0;
    Case other = with_inputs(program, target_.dialect(), [&](Input& input) {
      const bool is_chosen = position++ == chosen || choices_.percent(kRangePercent);
      input.seed = static_cast<int>(choices_.below(kInputSeeds));
      draw_range(input, is_chosen ? kind : kOwnRange, trains);
    });
    if (runs(other)) return other;
  }
  return std::nullopt;
}

std::optional<Case> ExampleVariants::next() {
  return with_other_values(with_other_layouts(with_other_sizes(example_, true)));
}

std::optional<Case> ExampleVariants::next_with_calls() {
  Case shaped = with_other_layouts(with_other_sizes(example_, true));
  std::optional<Case> program = with_other_values(shaped);
  const bool is_dynamic = choices_.percent(kDynamicCallPercent);
  for (int call = 1; program && call <= kFurtherCalls; ++call) {
    if (is_dynamic && call == kFurtherCalls) shaped = with_other_sizes(shaped, false);
    if (const std::optional<Case> later = with_other_values(shaped))
      program->calls.push_back(later->calls[0]);
  }
  return program;
}

}  // namespace tensorsift
