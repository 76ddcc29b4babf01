// The child processes that check properties. Each takes the next one that nobody has taken.
#pragma once

#include <list>

#include "properties/property.h"

namespace tensorsift {

struct CheckSettings {
  TargetSettings target;
  GeneratorFilter filter;
  uint64_t seed = 0;
  bool is_short = false;
  std::optional<int64_t> runs;
  int jobs = 1;
};

class Checkers {
 public:
  // `settings` and `properties` must outlive it. `target` has been started with those settings.
  Checkers(const CheckSettings& settings, const std::vector<Property>& properties,
           const Target& target);

  // Replaces those that have died. It throws nothing, so it may be called while triage waits.
  void poll();
  // Nothing until the property has been checked. Throws UserError if it never will be.
  std::optional<Outcome> outcome_of(const Property& property) const;

 private:
  struct Checker {
    Path log;
    Path note;  // Names the property that it is at.
    std::optional<Process> process;
  };

  // The checker takes `first`, if given, and keeps the engine out of its own process for that one.
  void start(Checker& checker, const Property* first);
  int check_all(const Checker& checker, const Property* first) const;
  void check(const Property& property, const Checker& checker, Target& target, bool isolated) const;

  const CheckSettings& settings_;
  const std::vector<Property>& properties_;
  Path folder_;
  int64_t megabytes_;  // The limit for one that runs the engine itself; workers have their own.
  std::list<Checker> checkers_;
  std::set<std::string> retried_;
  std::optional<std::string> problem_;
};

}  // namespace tensorsift
