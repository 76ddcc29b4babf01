#include "triage/report/text.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tensorsift {
namespace {

using Json = nlohmann::json;

struct Character {
  uint32_t code = 0;
  size_t length = 0;  // Zero if the bytes are not UTF-8.
};

bool continues_a_character(char byte) { return (byte & 0xC0) == 0x80; }

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return {};
  uint32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!continues_a_character(byte)) return {};
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<uint32_t, 5> kLowestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLowestOfLength[length] || is_surrogate || code > 0x10FFFF) return {};
  return {code, length};
}

bool is_invisible(uint32_t code) {
  const bool is_control =
      (code < 0x20 && code != '\t' && code != '\n') || (code >= 0x7F && code < 0xA0);
  const bool changes_layout =
      (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return is_control || changes_layout || code == 0xFFFE || code == 0xFFFF;
}

// Reports are passed on, and the folders of whoever ran the campaign are of no use in them.
std::string without_folders(std::string text) {
  static const RE2 installation(R"(/[^"\s]*/(site-packages|dist-packages|lib/python[\d.]+)/)");
  static const RE2 quoted(R"re((^|[\s(=])(["'])/[^"'\n]*/([^/"'\n]+["']))re");
  static const RE2 bare(R"re((^|[\s(="'`])/(?:[^/\s"'()<>*]+/)+([^/\s]))re");
  RE2::GlobalReplace(&text, installation, "");
  RE2::GlobalReplace(&text, quoted, R"(\1\2\3)");
  RE2::GlobalReplace(&text, bare, R"(\1\2)");
  return text;
}

std::string one_line(std::string_view text) {
  return absl::StrReplaceAll(printable(text), {{"\n", " "}, {"\t", " "}});
}

std::string fence_for(const std::string& text, size_t shortest) {
  size_t run = 0;
  for (const char character : text) {
    run = character == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  std::string fence(shortest, '`');
  return fence;
}

std::string markdown_cell(const Json& cell) {
  const Json& content = cell.is_object() ? cell.at("text") : cell;
  const std::string code =
      markdown_code(content.is_string() ? content.get<std::string>() : content.dump(), true);
  const bool is_marked = cell.is_object() && cell.value("marked", false);
  return is_marked && !code.empty() ? "**" + code + "**" : code;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    if (text.starts_with("\r\n")) text.remove_prefix(1);
    const auto [code, length] = first_character(text);
    if (length > 0 && !is_invisible(code)) {
      result += text.substr(0, length);
    } else if (length <= 1) {
      absl::StrAppendFormat(&result, "\\x%02x", static_cast<unsigned char>(text[0]));
    } else {
      absl::StrAppendFormat(&result, "\\u%04x", code);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return without_folders(std::move(result));
}

Json with_printable_text(const Json& json) {
  if (json.is_string()) return printable(json.get_ref<const std::string&>());
  if (!json.is_structured()) return json;
  Json result(json.type());
  for (auto item = json.begin(); item != json.end(); ++item) {
    (json.is_object() ? result[printable(item.key())] : result.emplace_back()) =
        with_printable_text(*item);
  }
  return result;
}

std::string clipped(std::string_view text, size_t length) {
  if (text.size() <= length) return std::string(text);
  while (length > 0 && continues_a_character(text[length])) --length;
  return std::string(text.substr(0, length)) + " [...]";
}

std::string markdown_words(std::string_view text) {
  constexpr std::string_view kAnywhere = "\\`*_[]<>|~&#$@";
  constexpr std::string_view kAtTheStart = "-+=";
  const std::string line = one_line(text);
  std::string result;
  for (const char character : absl::StripAsciiWhitespace(line)) {
    if (kAnywhere.find(character) != std::string_view::npos ||
        (result.empty() && kAtTheStart.find(character) != std::string_view::npos))
      result += '\\';
    result += character;
  }
  return absl::StrReplaceAll(result, {{"://", "\\://"}, {"www.", "www\\."}});
}

std::string markdown_code(std::string_view text, bool in_table) {
  std::string line(absl::StripAsciiWhitespace(one_line(text)));
  if (line.empty()) return line;
  if (in_table) absl::StrReplaceAll({{"|", "\\|"}}, &line);
  const std::string fence = fence_for(line, 1);
  const std::string padding = fence.size() > 1 ? " " : "";
  return fence + padding + line + padding + fence;
}

std::string markdown_block(std::string_view text, std::string_view language) {
  const std::string content = printable(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
  const std::string fence = fence_for(content, 3);
  return fence + std::string(language) + "\n" + content + "\n" + fence + "\n";
}

std::string markdown_table(const Json& table) {
  std::string text = "|";
  std::string rule = "|";
  for (const Json& column : table.at("columns")) {
    text += " " + markdown_words(column.get<std::string>()) + " |";
    rule += " --- |";
  }
  text += "\n" + rule + "\n";
  for (const Json& row : table.at("rows")) {
    text += "|";
    for (const Json& cell : row) text += " " + markdown_cell(cell) + " |";
    text += "\n";
  }
  return text;
}

}  // namespace tensorsift
