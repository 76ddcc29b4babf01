#include "cli/commands.h"
#include "reference/errors.h"

namespace tensorsift {

int ray_command(const Options&) { throw UserError("ray is not built yet"); }
int node_command(const Options&) { throw UserError("--ray is not built yet"); }

}  // namespace tensorsift
