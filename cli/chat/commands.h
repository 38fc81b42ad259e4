#pragma once

#include "cli/command.h"

// Each of these is defined in the file of its name. Those for benchmarks need the command `bench` to be there.
namespace kindred {

void add_roster(Commands& commands);
void add_roster_import(Commands& commands);
void add_privacy(Commands& commands);
void add_offline(Commands& commands);
void add_history(Commands& commands);
void add_bench_roster(Commands& commands);
void add_bench_history(Commands& commands);

}  // namespace kindred
