// What tells one finding from another.
#pragma once

#include <set>

#include "targets/trial.h"

namespace tensorsift {

// The operators of a case with the classes of their operands, each as `Application::key` gives it.
using Pattern = std::set<std::string>;

Pattern pattern_of(const Evaluation& evaluation);
// The same, with the case's structure.
Pattern pattern_of(const Case& test_case, const Dialect& dialect);
// Without distinctions that few faults make and no reduction removes, such as bool against int.
Pattern coarse(const Pattern& pattern);

// Without what varies between its occurrences: numbers, names, dtypes and paths.
std::string normalized_message(const std::string& message, bool has_own_classes);
// That, and where it was raised. Empty for the kinds that are not told apart by an error.
std::string normalized_error(const Divergence& divergence);

// The stage and pass, the kind, and the normalized error or else the pattern of the minimized case.
std::string signature_of(const Failure& failure, const Pattern& pattern);
// The normalized error of a signature that has one, less the place where it was raised.
std::string error_in(const std::string& signature, const std::string& origin);
// Eight hexadecimal digits, the same on every machine and in every release.
std::string id_of(const std::string& signature);
// Those digits, and perhaps a dash and four more.
bool is_id(const std::string& text);

// One line for people.
std::string title_of(const Failure& failure, const Case& minimized, const Evaluation& evaluation);

}  // namespace tensorsift
