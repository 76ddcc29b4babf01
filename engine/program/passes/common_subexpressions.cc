// Replaces an operation by an earlier one that computes the same from the same values.
#include <algorithm>
#include <bit>
#include <unordered_map>

#include "engine/faults/programs.h"
#include "engine/program/passes/aliases.h"
#include "engine/program/passes/passes.h"

namespace tensorsift::engine::ir {
namespace {

// Scalars are the same only in type and bits: 1 is not 1.0, and 0.0 is not -0.0.
struct SameAttribute {
  template <typename T>
  bool operator()(const T& a, const Argument& other) const {
    const T& b = std::get<T>(other);
    if constexpr (std::is_same_v<T, double>) {
      return faults::kCseMergesSignedZeros.is_on()
                 ? a == b
                 : std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
    } else if constexpr (std::is_same_v<T, std::complex<double>>) {
      return (*this)(a.real(), b.real()) && (*this)(a.imag(), b.imag());
    } else if constexpr (std::is_same_v<T, Index>) {
      return engine::to_string(Argument(a)) == engine::to_string(other);
    } else if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, Tensors>) {
      return false;
    } else {
      return a == b;
    }
  }
};

bool is_same_operand(const Operand& a, const Operand& b) {
  if (a.index() != b.index()) return false;
  if (const auto* value = std::get_if<Value>(&a)) return *value == std::get<Value>(b);
  const auto& other = std::get<Argument>(b);
  return std::get<Argument>(a).index() == other.index() &&
         std::visit([&](const auto& attribute) { return SameAttribute{}(attribute, other); },
                    std::get<Argument>(a));
}

bool is_same_computation(const Operation& a, const Operation& b) {
  return a.code == b.code && a.definition == b.definition &&
         std::ranges::equal(a.operands, b.operands, [&](const Operand& x, const Operand& y) {
           const auto is_flag = [](const Operand& operand) {
             return std::holds_alternative<bool>(std::get<Argument>(operand));
           };
           if (faults::kCseIgnoresFlags.is_on() && a.definition != nullptr &&
               std::holds_alternative<Argument>(x) && is_flag(x))
             return true;
           return is_same_operand(x, y);
         });
}

size_t hash_of(const Operation& operation) {
  size_t hash = std::hash<const Definition*>{}(operation.definition);
  operation.for_each_value([&](Value value) { hash = hash * 1000003 + value; });
  if (operation.code == OpCode::kConstant) {
    const auto& constant = std::get<Argument>(operation.operands[0]);
    if (const auto* integer = std::get_if<int64_t>(&constant)) hash += *integer;
    if (const auto* real = std::get_if<double>(&constant)) hash += std::hash<double>{}(*real);
  }
  return hash;
}

class Eliminator {
 public:
  explicit Eliminator(Program& program)
      : program_(program), aliases_(program), replacements_(program) {}

  bool run() {
    std::vector<Operation>& operations = program_.operations;
    size_t kept = 0;
    for (Operation& operation : operations) {
      replacements_.apply(operation);
      if (is_mergeable(operation) && merge(operation, kept)) continue;
      if (operation.writes() && !faults::kCseIgnoresWrites.is_on())
        last_writes_[&aliases_.of(operation.results[0])] = kept;
      if (&operation != &operations[kept]) operations[kept] = std::move(operation);
      ++kept;
    }
    replacements_.apply(program_.outputs);
    const bool changed = kept < operations.size();
    operations.resize(kept);
    return changed;
  }

 private:
  bool is_mergeable(const Operation& operation) {
    if (operation.is_random() && !faults::kCseMergesDraws.is_on()) return false;
    return std::ranges::none_of(operation.results,
                                [&](Value result) { return aliases_.of(result).is_written; });
  }

  bool is_overwritten_since(const Operation& operation, size_t position) {
    bool overwritten = false;
    operation.for_each_value([&](Value value) {
      const auto write = last_writes_.find(&aliases_.of(value));
      overwritten |= write != last_writes_.end() && write->second > position;
    });
    return overwritten;
  }

  // The caller could tell if two results had become one.
  bool are_both_returned(const Operation& a, const Operation& b) {
    const auto is_returned = [&](Value result) { return aliases_.of(result).is_returned; };
    return std::ranges::any_of(a.results, is_returned) &&
           std::ranges::any_of(b.results, is_returned) &&
           !faults::kCseMergesReturnedResults.is_on();
  }

  // If there is no twin to merge it with, it becomes the one for later operations, at `position`.
  bool merge(const Operation& operation, size_t position) {
    const size_t hash = hash_of(operation);
    for (auto [entry, end] = seen_.equal_range(hash); entry != end; ++entry) {
      const Operation& twin = program_.operations[entry->second];
      if (!is_same_computation(twin, operation)) continue;
      if (is_overwritten_since(operation, entry->second) || are_both_returned(twin, operation)) {
        entry->second = position;
        return false;
      }
      for (size_t i = 0; i < twin.results.size(); ++i) {
        replacements_.add(operation.results[i], twin.results[i]);
        aliases_.merge(twin.results[i], operation.results[i]);
      }
      return true;
    }
    seen_.emplace(hash, position);
    return false;
  }

  Program& program_;
  Aliases aliases_;
  Replacements replacements_;
  std::unordered_multimap<size_t, size_t> seen_;  // Positions, by hash.
  // Groups that are written are never merged, so they keep their address.
  std::unordered_map<const Aliases::Group*, size_t> last_writes_;
};

}  // namespace

bool eliminate_common_subexpressions(Program& program) { return Eliminator(program).run(); }

}  // namespace tensorsift::engine::ir
