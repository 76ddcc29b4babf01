// Reads and edits the Python text of a row's statements. Eager turns down what an edit breaks.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tensorsift {

bool mentions(std::string_view code, std::string_view name);
// The arguments x0, x1, ..., values v0, ... and models m0, ... in it, in order and each once.
std::vector<std::string> variables_in(std::string_view code);
std::string with_variables_renamed(std::string_view code,
                                   const std::map<std::string, std::string>& names);
// What an assignment, an import, a function or a class binds. Empty for other statements.
std::string name_bound_by(std::string_view code);
// Whether it changes a tensor in place.
bool writes(std::string_view code);

// The last part of each called name, without the mark of a write: `x.add_(y)` calls "add". Code
// without a call is named by its outline, such as "x[x] = x". The numbers 0 and 1 stay in it.
std::vector<std::string> callees_in(std::string_view code);
// Such as ".clone()", which an expression may do without.
std::vector<std::string> bare_method_calls_in(std::string_view code);

struct Keyword {
  std::string name;
  std::string value;
};
std::vector<Keyword> keywords_in(std::string_view code);
std::string without_keyword(std::string_view code, std::string_view name);
// The code without each layer of a `Sequential` in turn. None if it has one layer.
std::vector<std::string> with_a_layer_dropped(std::string_view code);

std::string with_integers(std::string_view code, const std::function<int64_t(int64_t)>& edit);

}  // namespace tensorsift
