#pragma once

#include "cli/command.h"

namespace kindred {

// Runs the command that the program's arguments name, or prints help, and gives the exit status.
int run_command_line(const Commands& commands, int argc, const char* const* argv);

}  // namespace kindred
