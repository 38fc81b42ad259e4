#pragma once

#include "cli/command.h"

// Each of these is defined in the file of its name, and adds that subcommand and those below it.
namespace kindred {

void add_serve(Commands& commands);
void add_config(Commands& commands);
void add_dev(Commands& commands);
void add_status(Commands& commands);
void add_get(Commands& commands);
void add_put(Commands& commands);
void add_delete(Commands& commands);
void add_type(Commands& commands);
void add_user(Commands& commands);
void add_bucket(Commands& commands);
void add_cluster(Commands& commands);
void add_fork(Commands& commands);
void add_key(Commands& commands);
void add_repair(Commands& commands);
void add_import(Commands& commands);
void add_snapshot(Commands& commands);
void add_export(Commands& commands);
void add_replication(Commands& commands);
void add_bench(Commands& commands);

}  // namespace kindred
