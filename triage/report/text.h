// Text from a case or an error, made fit to show in any format.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace tensorsift {

// Valid UTF-8 that XML allows and that reads as it is stored. Invalid bytes, control characters
// other than tab and newline, and marks that reorder text become escapes such as \x1b. Of an
// absolute path only the file's name stays, or its place in a Python package.
std::string printable(std::string_view text);
// The same for each string and key.
nlohmann::json with_printable_text(const nlohmann::json& json);

// At most `length` bytes, and then a sign that more was there.
std::string clipped(std::string_view text, size_t length);

// Markdown, as GitHub reads it, that shows `text` and does nothing else. The first two are one
// line, and fit in a table's cell. Only in code does GitHub leave @names and #numbers alone.
std::string markdown_words(std::string_view text);
std::string markdown_code(std::string_view text, bool in_table = false);
std::string markdown_block(std::string_view text, std::string_view language);
// A Table as JSON. Its cells are shown as code, and marked ones in bold.
std::string markdown_table(const nlohmann::json& table);

}  // namespace tensorsift
