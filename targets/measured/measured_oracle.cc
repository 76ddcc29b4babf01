#include "targets/measured/measured_oracle.h"

#include "base/user_error.h"
#include "reference/language/element_bytes.h"
#include "reference/language/errors.h"
#include "targets/measured/measurement.h"

namespace tensorsift {
namespace {

// Beyond so many bytes in one call, values are of no use as literals.
constexpr size_t kMostNotedBytes = 8 << 20;

// Has the worker note the value of each expression in `copy`, by its number in `originals`.
void note_values(const Node& original, Node& copy, std::vector<const Node*>& originals) {
  for (size_t i = original.kind == Node::Kind::kAssign; i < original.children.size(); ++i)
    note_values(original.children[i], copy.children[i], originals);
  const bool is_operation = original.kind == Node::Kind::kOpaque && !original.children.empty();
  if (!is_operation && original.kind != Node::Kind::kVariable) return;
  const std::string call =
      "__note__(" + std::to_string(originals.size()) + ", " + Node::kHole + ")";
  originals.push_back(&original);
  copy = {Node::Kind::kOpaque, call, {std::move(copy)}};
}

void report_values(const Evaluation& noted, std::span<const Node* const> originals,
                   const EvaluationHooks& hooks) {
  for (int call = 0; call < noted.calls.size(); ++call) {
    size_t bytes = 0;
    for (const Value& step : noted.calls[call].steps) {
      for_each_array(step, [&bytes](const Array& array) { bytes += array.bytes->size(); });
      if (bytes > kMostNotedBytes) break;
      const Value pair = expanded(step);
      // This is how the reference marks what gradients flow through.
      for_each_array(pair, [](const Array& array) {
        if (array.requires_grad && array.size() > 0) array[0].real.tape_node = 0;
      });
      hooks.on_value(call, *originals[pair.items()[0].to_integer()], pair.items()[1]);
    }
  }
}

}  // namespace

Oracle measured_oracle(Target& target) {
  // A pass asks for the values of one case many times.
  const auto last = std::make_shared<std::pair<std::string, Evaluation>>();
  const auto expect = [&target, last](const Case& test_case,
                                      const EvaluationHooks& hooks) -> std::optional<Evaluation> {
    try {
      if (!hooks.on_value) return measure(target, source_of(test_case, target.dialect()));
      Case noting = test_case;
      std::vector<const Node*> originals;
      for (size_t i = 0; i < noting.body.size(); ++i)
        note_values(test_case.body[i], noting.body[i], originals);
      if (const Source source = source_of(noting, target.dialect()); source.text != last->first) {
        const Measurement measurement(target, source);
        *last = {source.text, {.calls = measurement.eager().calls}};
      }
      report_values(last->second, originals, hooks);
      return last->second;
    } catch (const UserError&) {
      return std::nullopt;
    } catch (const Unmodelled&) {
      return std::nullopt;
    }
  };
  return {target.dialect(), expect};
}

Oracle oracle_for(Target& target, const Case& test_case) {
  return test_case.is_measured() ? measured_oracle(target) : Oracle(target.dialect());
}

}  // namespace tensorsift
