#pragma once

#include "cli/command.h"

// Each of these is defined in the file of its name, and adds that subcommand and those below it.
namespace kindred {

void add_status(Commands& commands);

}  // namespace kindred
