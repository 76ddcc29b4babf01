// The generator's only source of variety, so that any driver can stand behind it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <utility>

namespace tensorsift {

class Choices {
 public:
  virtual ~Choices() = default;
  // A number in [0, count). `count` is positive.
  virtual uint64_t below(uint64_t count) = 0;

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(below(high - low + 1));
  }
  bool percent(int chance) { return below(100) < chance; }
  // In [0, 1), with all the bits of a double.
  double fraction() { return static_cast<double>(below(1ULL << 53)) * 0x1p-53; }

  template <typename Range>
  auto pick(const Range& range) {
    return *std::next(std::begin(range), below(std::size(range)));
  }
  template <typename T>
  T pick(std::initializer_list<T> options) {
    return pick<std::initializer_list<T>>(options);
  }
  // The index of one of the weights, each as likely as it is heavy.
  int weighted(std::initializer_list<int> weights) {
    int total = 0;
    for (int weight : weights) total += weight;
    auto rest = static_cast<int>(below(total));
    int index = 0;
    for (const int* weight = weights.begin(); rest >= *weight; rest -= *weight++) ++index;
    return index;
  }
  template <typename Range>
  void shuffle(Range& range) {
    for (size_t i = std::size(range); i > 1; --i) std::swap(range[i - 1], range[below(i)]);
  }
};

// Gives the same choices for a seed on every machine, which the standard distributions do not.
class SeededChoices final : public Choices {
 public:
  explicit SeededChoices(uint64_t seed) : engine_(seed) {}
  uint64_t below(uint64_t count) override { return engine_() % count; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tensorsift
