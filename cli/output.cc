#include "cli/output.h"

#include <unistd.h>

#include <iostream>

namespace kindred {

Status print_answer(const Arguments& arguments, const Result<Json>& answer,
                    const std::function<void(const Json&)>& in_words) {
  if (!answer) return answer.error();
  if (arguments.given("--json")) {
    std::cout << answer->pretty() << '\n';
  } else {
    in_words(*answer);
  }
  return Ok{};
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return std::to_string(number).append(" ").append(noun).append(number == 1 ? "" : "s");
}

bool confirmed(const Arguments& arguments, const std::string& question) {
  if (arguments.given("--yes")) return true;
  if (::isatty(STDIN_FILENO) == 0) return false;
  std::cerr << question << " [y/N] ";
  std::string reply;
  std::getline(std::cin, reply);
  return reply == "y" || reply == "Y" || reply == "yes";
}

}  // namespace kindred
