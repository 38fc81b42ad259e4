#pragma once

#include <functional>
#include <string>

#include "base/json.h"
#include "cli/command.h"

namespace kindred {

// Prints `answer` as it is under --json, and otherwise has `in_words` print it. An error is passed on.
Status print_answer(const Arguments& arguments, const Result<Json>& answer,
                    const std::function<void(const Json&)>& in_words);

// "1 key" or "2 keys", for a noun whose plural adds an s.
[[nodiscard]] std::string counted(std::uint64_t number, std::string_view noun);

// For what cannot be undone. True if --yes was given, or stdin is a terminal and the user agrees to `question`.
[[nodiscard]] bool confirmed(const Arguments& arguments, const std::string& question);

}  // namespace kindred
