// Passes over the recipes of a program's inputs, for where an attempt is cheap.
#include "catalogue/program.h"
#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

// Fewer elements may miss the values that the bug needs, which mostly lie at an end of their range.
constexpr int kDrawsPerAttempt = 5;

void redraw(Input& input, int draw) {
  input.seed += draw;
  if (input.values != Input::Values::kReal) return;
  const double tenth = (input.high - input.low) / 10;
  if (draw == kDrawsPerAttempt - 2) input.low = input.high - tenth;
  if (draw == kDrawsPerAttempt - 1) input.high = input.low + tenth;
}

bool attempt_some_draws(Minimizer& minimizer, const Case& candidate) {
  for (int draw = 0; draw < kDrawsPerAttempt; ++draw) {
    if (minimizer.attempt(with_inputs(candidate, minimizer.dialect(),
                                      [draw](Input& input) { redraw(input, draw); })))
      return true;
  }
  return false;
}

bool attempt_extent(Minimizer& minimizer, int64_t size, int64_t smaller) {
  const auto resize = [=](int64_t n) { return n == size ? smaller : n; };
  // An integer argument that equals a size mostly is that size.
  for (const bool also_in_code : {true, false}) {
    const Case candidate =
        with_sizes_changed(minimizer.best(), minimizer.dialect(), resize, also_in_code);
    if (minimizer.could_fail(candidate)) return attempt_some_draws(minimizer, candidate);
  }
  return false;
}

}  // namespace

void least_sizes(Minimizer& minimizer) {
  std::set<int64_t, std::greater<>> sizes;
  for (const Input& input : inputs_of(minimizer.best()))
    sizes.insert(input.shape.begin(), input.shape.end());
  for (int64_t failing : sizes) {
    // The first few in turn, as a bug in a tail comes and goes, and then by halves.
    for (int64_t passing = 0; failing - passing > 1;) {
      const int64_t size = passing < 4 ? passing + 1 : (passing + failing) / 2;
      (attempt_extent(minimizer, failing, size) ? failing : passing) = size;
    }
  }
}

void plain_ranges(Minimizer& minimizer) {
  for (size_t wanted = 0; wanted < minimizer.best().parameters.size(); ++wanted) {
    const auto attempt = [&](const std::function<void(Input&)>& edit) {
      Case candidate = minimizer.best();
      for (Call& call : candidate.calls) {
        std::optional<Input> input = input_of(call[wanted]);
        if (!input || input->selects) return false;
        edit(*input);
        call[wanted] = input_node(*input, minimizer.dialect());
      }
      return attempt_some_draws(minimizer, candidate);
    };
    const auto whole = [](Input& input) { input.values = Input::Values::kWhole; };
    const auto between = [&whole](double low, double high) {
      return [=](Input& input) { whole(input), input.low = low, input.high = high; };
    };
    if (attempt(between(1, 4)) || attempt(between(-4, 4))) continue;
    attempt([&whole](Input& input) {
      if (input.high - input.low < 2) return;
      whole(input), input.low = std::ceil(input.low), input.high = std::floor(input.high);
    });
  }
}

}  // namespace tensorsift
