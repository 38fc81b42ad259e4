#include "cli/command_line.h"
#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace kindred;
  Commands commands;
  add_status(commands);
  return run_command_line(commands, argc, argv);
}
