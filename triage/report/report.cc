#include "triage/report/report.h"

namespace tensorsift {

Path write_report(const Record& record) { return record.folder() / "report.html"; }
void write_junit(const Path&, const Conclusion&) {}
void write_summary(const Path&, const Conclusion&) {}

}  // namespace tensorsift
