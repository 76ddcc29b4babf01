#include "reference/judge/judge.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "reference/judge/peers.h"
#include "reference/language/element_bytes.h"

namespace tensorsift {
namespace {

bool is_clean_refusal(const Error& error, const Dialect& dialect) {
  const auto has_class = [&](const std::string& name) {
    return error.type == name || std::ranges::count(error.bases, name) > 0;
  };
  const auto mentions = [&](const std::string& text) {
    return absl::StrContains(error.message, text);
  };
  return (dialect.refusal_classes.empty() ||
          std::ranges::any_of(dialect.refusal_classes, has_class) ||
          std::ranges::any_of(dialect.refusal_messages, mentions)) &&
         std::ranges::none_of(dialect.internal_errors, mentions);
}

Divergence missing_error(int call, const Error& error) {
  return {DivergenceKind::kMissingError, call,
          error.type.empty() ? "an error: " + error.message : error.type + ": " + error.message,
          "no error", error};
}

Value zeros_like(const Array& array) {
  if (!array.bytes) return Value::of(Array::zeros(array.dtype, array.shape));
  return Value::of(compact_array(std::string(array.bytes->size(), 0), array.dtype, array.shape,
                                 Container::kTensor));
}

// Whether a call has left the same arguments and globals behind.
bool has_same_state(const CallRecord& a, const CallRecord& b) {
  const auto bytes_of = [](const CallRecord& call) {
    std::string bytes;
    for_each_array(Value::tuple({Value::tuple(call.arguments), call.globals}),
                   [&bytes](const Array& array) { bytes += *array.bytes; });
    return bytes;
  };
  return bytes_of(a) == bytes_of(b);
}

class CallJudge {
 public:
  CallJudge(const Evaluation& expected, int call, const CallRecord& eager, const CallRecord& actual,
            const JudgeRules& rules, Judgement& judgement)
      : comparer(rules, judgement, expected.evidence.get(), call),
        evidence_(expected.evidence.get()),
        used_(expected.used),
        call_(call),
        wanted_(expected.calls[call]),
        eager_(eager),
        actual_(actual),
        rules_(rules),
        judgement_(judgement) {}

  Difference run() {
    const bool raised = actual_.status == CallRecord::Status::kRaised;
    if (wanted_.status == CallRecord::Status::kRaised) return compare_errors();
    if (evidence_ == nullptr && eager_.status == CallRecord::Status::kRaised &&
        is_clean_refusal(eager_.error, rules_.dialect)) {
      judgement_.refused_call = call_;
      return raised ? Difference{} : missing_error(call_, eager_.error);
    }
    // What is stated of a call says nothing of its backward pass.
    if (raised && !(is_stated() && actual_.raised_in_backward))
      return comparer.unless_doubted(raises_divergence(call_, actual_.error));
    Difference found = compare_results();
    if (is_stated()) return found;
    if (!found && !(evidence_ != nullptr && rules_.terms->is_pure)) found = compare_effects();
    if (!found) found = compare_gradients();
    // A write may have put computed values in place of drawn ones.
    if (!found && used_.has(Feature::kRandom) && !used_.has(Feature::kMutation))
      found = compare_draws(wanted_, eager_, actual_, rules_);
    return found;
  }

  Comparer comparer;

 private:
  bool is_stated() const { return evidence_ != nullptr && evidence_->is_stated(); }

  Difference compare_results() {
    return comparer.compare(wanted_.result, actual_.result, {nullptr, "result"},
                            DivergenceKind::kValue);
  }

  Difference compare_errors() {
    const bool has_returned =
        actual_.status == CallRecord::Status::kReturned || actual_.raised_in_backward;
    if (wanted_.raised_in_backward) {
      if (!has_returned) return comparer.unless_doubted(raises_divergence(call_, actual_.error));
      Difference found = compare_results();
      if (!found && !rules_.terms->is_pure) found = compare_effects();
      if (found || actual_.raised_in_backward || !rules_.terms->differentiates) return found;
    }
    if (has_returned) {
      const Error& error = &eager_ == &actual_ || is_stated() ? wanted_.error : eager_.error;
      const bool is_arithmetic = evidence_ != nullptr &&
                                 rules_.terms->converts.contains("python") &&
                                 std::ranges::count(error.bases, "ArithmeticError") > 0;
      const char* doubt =
          is_arithmetic ? "Python's numbers become tensors, whose arithmetic does not raise" : "";
      if (evidence_ != nullptr && !is_stated() && !rules_.features.has(Feature::kErrors) &&
          rules_.dialect.features.has(Feature::kErrors))
        doubt = "the stage does not promise eager's errors";
      return comparer.unless_doubted(missing_error(call_, error), doubt);
    }
    // Compilers wrap errors in classes of their own, so only `expected()` can insist on one.
    if (!is_stated() || std::ranges::count(actual_.error.bases, wanted_.error.type) > 0)
      return std::nullopt;
    Divergence other = raises_divergence(call_, actual_.error);
    other.details["error_type"] = other.expected = wanted_.error.type;
    return other;
  }

  Difference compare_effects() {
    Difference found =
        comparer.compare(Value::tuple(wanted_.arguments), Value::tuple(actual_.arguments),
                         {nullptr, "arguments"}, DivergenceKind::kMutation);
    for (size_t i = 0; !found && i < wanted_.globals.items().size(); ++i) {
      const std::string& name = wanted_.globals.collection->keys[i];
      const Value& value = wanted_.globals.items()[i];
      // A layout that the framework promises is named by a test of the result that must be true.
      const bool is_layout = name.starts_with("result") && name.ends_with(")");
      if (is_layout && number_at(*value.array, 0) == 0) continue;
      const Value* got =
          actual_.globals.collection ? actual_.globals.collection->find(name) : nullptr;
      const Place root{nullptr, "globals"};
      found = comparer.compare(value, got != nullptr ? *got : Value{}, {&root, name},
                               is_layout ? DivergenceKind::kValue : DivergenceKind::kMutation);
    }
    if (found || !rules_.features.has(Feature::kAliasing) || comparer.is_reimplemented())
      return found;
    found = compare_sharing(wanted_, eager_, actual_);
    return found ? comparer.unless_doubted(*std::move(found)) : found;
  }

  // A framework gives no gradient for a tensor on which no result depends.
  Difference compare_gradient(const Value& wanted, const Value* got, const Place& place) {
    const bool has_one = got != nullptr && !got->is_none();
    if (wanted.is_none() && !(evidence_ != nullptr && has_one && got->array)) return std::nullopt;
    return comparer.compare(wanted.is_none() ? zeros_like(*got->array) : wanted,
                            has_one        ? *got
                            : wanted.array ? zeros_like(*wanted.array)
                                           : Value{},
                            place, DivergenceKind::kGradient);
  }

  Difference compare_gradients() {
    if (evidence_ != nullptr && !rules_.terms->differentiates) return std::nullopt;
    const Place root{nullptr, "gradients"};
    Difference found;
    for (int i = 0; !found && i < wanted_.gradients.size(); ++i) {
      const Value& wanted = wanted_.gradients[i];
      const Value* got = i < actual_.gradients.size() ? &actual_.gradients[i] : nullptr;
      if (i < wanted_.arguments.size()) {
        found = compare_gradient(wanted, got, {&root, "", i});
        continue;
      }
      for (size_t k = 0; !found && k < wanted.items().size(); ++k) {
        const std::string& name = wanted.collection->keys[k];
        const bool has_any = got != nullptr && got->collection;
        found = compare_gradient(wanted.items()[k], has_any ? got->collection->find(name) : nullptr,
                                 {&root, name});
      }
    }
    return found;
  }

  Evidence* evidence_;
  Features used_;
  int call_;
  const CallRecord& wanted_;
  const CallRecord& eager_;
  const CallRecord& actual_;
  const JudgeRules& rules_;
  Judgement& judgement_;
};

}  // namespace

bool is_within_tolerance(Wide got, const Interval& allowed, DType dtype) {
  if (is_integral(dtype) || !allowed.has_numbers || !std::isfinite(got)) return false;
  const Wide nearest = std::clamp(got, allowed.low, allowed.high);
  const DType real = component_of(dtype);
  const Wide relative = real == DType::kBFloat16  ? 1.6e-2
                        : real == DType::kFloat16 ? 1e-3
                        : real == DType::kFloat32 ? 1.3e-6
                                                  : 1e-7;
  const Wide absolute = real == DType::kFloat64 ? 1e-7 : 1e-5;
  return std::isfinite(nearest) &&
         std::abs(got - nearest) <= absolute + relative * std::abs(nearest);
}

Divergence raises_divergence(int call, const Error& error) {
  const std::string text = error.type + ": " + error.message;
  return {DivergenceKind::kRaises, call, "no error", text, error, {{"error", text}}};
}

bool is_allowed(const Value& expected, const Value& actual, const Dialect& dialect) {
  Judgement counts;
  return !Comparer({dialect}, counts)
              .compare(expected, actual, {nullptr, ""}, DivergenceKind::kValue);
}

Judgement judge(const Evaluation& expected, const std::vector<CallRecord>& eager,
                const std::vector<CallRecord>& actual, const JudgeRules& rules) {
  Judgement judgement;
  std::string standing_doubt;
  for (int call = 0;
       call < expected.calls.size() && !judgement.divergence && !judgement.refused_call; ++call) {
    const bool is_declined = actual[call].error.is_documented;
    if (is_declined && !expected.evidence) break;
    if (expected.calls[call].status == CallRecord::Status::kUndecided) continue;
    CallJudge call_judge(expected, call, eager[call], actual[call], rules, judgement);
    call_judge.comparer.standing_doubt = standing_doubt;
    if (!is_declined) judgement.divergence = call_judge.run();
    const bool is_open =
        judgement.unconstrained_elements > 0 || expected.used.has(Feature::kGradients);
    if (is_open && !judgement.divergence && &eager != &actual && rules.terms != nullptr &&
        rules.terms->shares_eagers_device &&
        expected.calls[call].status == CallRecord::Status::kReturned)
      judgement.divergence = compare_open_results(expected, call, eager[call], actual[call], rules);
    if (judgement.divergence) judgement.divergence->call = call;
    // A compiler may raise before the writes that eager made on its way to the error.
    if (expected.evidence && actual[call].status == CallRecord::Status::kRaised &&
        !has_same_state(eager[call], actual[call]))
      standing_doubt = "an earlier call raised, and left other values behind";
  }
  return judgement;
}

}  // namespace tensorsift
