#include "cli/commands.h"
#include "reference/errors.h"

namespace tensorsift {

int report_command(const Options&) { throw UserError("report is not built yet"); }

}  // namespace tensorsift
