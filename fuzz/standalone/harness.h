// What the standalone libFuzzer binaries share.
#pragma once

#include <optional>

#include "fuzz/generate/choices.h"
#include "reference/language/case.h"

namespace tensorsift {

// Each binary defines these two. `test_input` says whether the input is worth keeping; it reports
// a bug by `fail`, by a crash, or by letting an exception out.
bool test_input(std::string_view input);
// `other` is a second input from the corpus, or empty. A result that is too long is dropped.
std::string breed_input(std::string_view input, std::string_view other, Choices& choices);

// libFuzzer then saves the input.
[[noreturn]] void fail(const std::string& message);

// Nothing if the reader refuses the text.
std::optional<Case> case_in(std::string_view text);

// Damages one place of a JSON text, perhaps with a part of `donor`. Most results are still JSON,
// since changed bytes seldom get past its parser.
std::string damage_json(std::string_view text, std::string_view donor, Choices& choices);

}  // namespace tensorsift
