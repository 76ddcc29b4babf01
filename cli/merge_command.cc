#include "cli/commands.h"
#include "reference/errors.h"

namespace tensorsift {

int merge_command(const Options&) { throw UserError("merge is not built yet"); }

}  // namespace tensorsift
