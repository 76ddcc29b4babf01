#include "fuzz/generate/profile.h"

#include <algorithm>

#include "base/advice.h"
#include "base/user_error.h"

namespace tensorsift {

Profile::Profile(const Dialect& dialect, Features features, const GeneratorFilter& filter)
    : dialect(dialect),
      features(features),
      kind(filter.kind),
      length(filter.length),
      dtypes(filter.dtypes.empty() ? dialect.dtypes : DTypeSet{}) {
  for (const std::string& name : filter.dtypes) {
    const auto dtype = dtype_named(name);
    if (!dtype || !dialect.dtypes.contains(*dtype))
      throw UserError(
          dialect.name + " has no dtype '" + name + "'" +
          (dtype ? "" : advice_on(name, names_of(kAllDTypes, [](DType d) { return name_of(d); }))));
    dtypes = dtypes | DTypeSet{*dtype};
  }
  for (const std::string& name : filter.operators) {
    const Operator* row = find_operator(name);
    if (row == nullptr || dialect.support(*row) == nullptr) {
      throw UserError(dialect.name + " has no operator '" + name + "'" +
                      advice_on(name,
                                names_of(dialect.operators,
                                         [](const auto& entry) { return entry.first->name; }),
                                "tensorsift ops"));
    }
  }
  for (const auto& [row, support] : dialect.operators) {
    const bool is_wanted =
        filter.operators.empty() || std::ranges::count(filter.operators, row->name) > 0;
    if (is_wanted && !(support.dtypes & dtypes).empty()) operators.push_back(row);
  }
  if (operators.empty()) throw UserError("none of these operators takes any of these dtypes");
  if (!features.has(Feature::kPython)) {
    if (kind == CaseKind::kSnippets || kind == CaseKind::kPython)
      throw UserError("this target runs op programs only");
    if (kind == CaseKind::kBoth) kind = CaseKind::kPrograms;
  }
}

}  // namespace tensorsift
