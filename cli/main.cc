#include "cli/command_line.h"
#include "cli/commands.h"

// jemalloc reads this. It would otherwise keep the pages of freed large values for ten seconds, and exceed --memory.
// Those of up to 16 MiB stay for a moment, since a loop that must fault in each copy of one holds up other requests.
extern "C" const char* const malloc_conf = "oversize_threshold:16777216,dirty_decay_ms:500,background_thread:true";

int main(int argc, char** argv) {
  using namespace kindred;
  Commands commands;
  add_serve(commands);
  add_config(commands);
  add_init(commands);
  add_dev(commands);
  add_status(commands);
  add_get(commands);
  add_put(commands);
  add_delete(commands);
  add_type(commands);
  add_bucket(commands);
  add_cluster(commands);
  add_key(commands);
  add_repair(commands);
  add_lost(commands);
  add_quarantine(commands);
  add_accept_loss(commands);
  add_user(commands);
  add_audit(commands);
  add_replication(commands);
  add_failover(commands);
  add_delivery(commands);
  add_delivery_jobs(commands);
  add_roster(commands);
  add_privacy(commands);
  add_offline(commands);
  add_mam(commands);
  add_history(commands);
  add_erase(commands);
  add_import(commands);
  add_snapshot(commands);
  add_continuous_archive(commands);
  add_export(commands);
  add_changes(commands);
  add_undo(commands);
  add_bench(commands);
  add_bench_roster(commands);
  add_bench_history(commands);
  add_bench_archive(commands);
  add_bench_delivery(commands);
  return run_command_line(commands, argc, argv);
}
