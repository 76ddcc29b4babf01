#include "targets/measured/proposal.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "base/user_error.h"
#include "targets/worker/records.h"

namespace tensorsift {
namespace {

// Of eager's timeout, which allows for a framework that compiles even there.
constexpr double kLongestShareOfTimeout = 0.06;
constexpr double kSlowShareOfTimeout = 0.01;

// A compiler is free to have a kernel that eager lacks, and to need less memory.
constexpr std::array kLimitsOfEager = {"not implemented", "not yet implemented",
                                       "NotImplemented",  "not supported",
                                       "allocate",        "MemoryError"};

bool is_a_limit(const Error& error, const Dialect& dialect) {
  const auto is_mentioned = [text = error.type + error.message](const auto& part) {
    return absl::StrContains(text, part);
  };
  return std::ranges::any_of(kLimitsOfEager, is_mentioned) ||
         std::ranges::any_of(dialect.documented_limits, is_mentioned) ||
         std::ranges::any_of(dialect.internal_errors, is_mentioned);
}

}  // namespace

Proposal propose(Target& target, const Case& program, bool watches_the_clock) try {
  using enum Proposal::Outcome;
  const double timeout = target.timeout_of(target.eager());
  Json message = target.about(target.eager(), source_of(program, target.dialect()));
  message.update({{"op", "measure"}, {"variation", {{"kind", "proposed"}}}});
  const Clock::time_point start = Clock::now();
  const Json reply = target.request(message, timeout);
  const bool is_slow = watches_the_clock && seconds_since(start) > kSlowShareOfTimeout * timeout;
  std::vector<CallRecord> calls = records_from(reply, Arrays::kCompact).runs.at(0).calls;
  for (const CallRecord& call : calls) {
    if (call.status != CallRecord::Status::kRaised) continue;
    const bool is_refusal = !call.raised_in_backward && !is_a_limit(call.error, target.dialect());
    return {is_refusal ? kRefused : kUnusable,
            call.error.type + ": " + call.error.message,
            {},
            is_slow};
  }
  if (watches_the_clock && reply.value("seconds", 0.0) > kLongestShareOfTimeout * timeout)
    return {kUnusable, "it is too slow", {}, true};
  return {kRan, "", std::move(calls), is_slow};
} catch (const WorkerLost& loss) {
  const bool has_crashed = !loss.hung && loss.megabytes == 0;
  return {has_crashed ? Proposal::Outcome::kCrashed : Proposal::Outcome::kLost, loss.what()};
} catch (const UserError& error) {
  return {Proposal::Outcome::kUnusable, error.what()};
}

}  // namespace tensorsift
