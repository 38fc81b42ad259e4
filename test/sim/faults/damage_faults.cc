#include <array>

#include "test/sim/faults/faults.h"

namespace kindred::sim {
namespace {

using Harm = std::function<Disk::Range(Disk&, const std::string& file)>;

void harm_file(Stage& stage, Machine& machine, const std::string& file, std::string_view what, const Harm& harm) {
  const std::string before = machine.disk().bytes_of(file);
  const Disk::Range harmed = harm(machine.disk(), file);
  stage.note(fmt::format("{} at byte {} of {} on {}", what, harmed.first, file, machine.name()));
  if (stage.ledger != nullptr) stage.ledger->note(machine, file, before, harmed);
}

// The victim, or else any one machine or most of them.
std::vector<Machine*> machines_to_harm(Stage& stage) {
  if (stage.ledger == nullptr) return {stage.victim};
  if (stage.random().percent(40)) return {&stage.any_machine()};
  std::vector<Machine*> machines = stage.cluster.machines();
  std::erase_if(machines, [&](Machine*) { return stage.random().percent(15); });
  return machines;
}

// A cache can hide damage from a node that runs, and a start reads files that nothing else does.
void perhaps_stop(Stage& stage, Machine& machine) {
  if (stage.random().percent(50)) return;
  machine.stop(stage.random().percent(70) ? Stop::kill : Stop::clean);
  stage.later(stage.any_span(), [&] { stage.start(machine); });
}

// Files of one kind, so that the kinds with few files get their share.
bool harm_some_files(Stage& stage, std::string_view what, const Harm& harm) {
  const std::string_view kind = stage.random().pick(std::array{".wal", ".wal", ".vlog", ".ldb", "", ""});
  bool struck = false;
  for (Machine* machine : machines_to_harm(stage)) {
    perhaps_stop(stage, *machine);
    const std::vector<std::string> files = machine->disk().files_ending(kind);
    if (files.empty()) continue;
    harm_file(stage, *machine, stage.random().pick(files), what, harm);
    struck = true;
  }
  return struck;
}

bool flip_any_bit(Stage& stage) { return harm_some_files(stage, "a bit flips", &Disk::flip_bit); }
bool zero_any_sector(Stage& stage) { return harm_some_files(stage, "a sector is zeroed", &Disk::zero_sector); }
bool spoil_any_sector(Stage& stage) { return harm_some_files(stage, "a sector goes bad", &Disk::spoil_sector); }
bool cut_any_file(Stage& stage) { return harm_some_files(stage, "the rest is cut off", &Disk::truncate); }

// Chance alone would seldom hit every copy of one value. This takes some bytes from a log, and looks for them in all.
bool flip_same_bytes(Stage& stage) {
  constexpr std::size_t kSampleBytes = 16;
  const Disk& disk = (stage.ledger != nullptr ? stage.any_machine() : *stage.victim).disk();
  const std::vector<std::string> logs = disk.files_ending(stage.random().percent(70) ? ".wal" : ".vlog");
  if (logs.empty()) return false;
  const std::string& bytes = disk.bytes_of(stage.random().pick(logs));
  const std::size_t start = bytes.rfind(" xxxxxxxxxxxx", stage.random().below(bytes.size()));
  if (start == std::string::npos || start < 3) return false;
  const std::string sample = bytes.substr(start - 3, kSampleBytes);  // With the id of its write.

  for (Machine* machine : machines_to_harm(stage)) {
    perhaps_stop(stage, *machine);
    for (const std::string& file : machine->disk().files_holding(sample)) {
      for (std::size_t at = 0; (at = machine->disk().bytes_of(file).find(sample, at)) != std::string::npos;) {
        harm_file(stage, *machine, file, "a bit flips", [at](Disk& harmed, const std::string& name) {
          return harmed.flip_bit_at(name, at + kSampleBytes - 1);
        });
      }
    }
  }
  return true;
}

}  // namespace

std::vector<Fault> damage_faults() {
  return {{"flipped bit", flip_any_bit},
          {"flipped bit in each copy", flip_same_bytes},
          {"zeroed sector", zero_any_sector},
          {"bad sector", spoil_any_sector},
          {"truncated file", cut_any_file}};
}

}  // namespace kindred::sim
