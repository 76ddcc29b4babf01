#include "cli/commands.h"
#include "reference/errors.h"

namespace tensorsift {

int verify_command(const Options&) { throw UserError("verify is not built yet"); }

}  // namespace tensorsift
