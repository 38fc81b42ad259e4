#include "node/service/term_filter.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/size.h"
#include "base/text.h"

namespace kindred {
namespace {

constexpr std::size_t kLongestRegex = 4096;

// At worst, matching takes a step for each instruction and each byte of a term.
constexpr int kLargestRegexProgram = 2000;
constexpr std::size_t kMatchingStepsAtOnce = 4'000'000;

}  // namespace

Status TermFilter::compile() {
  if (pattern_.size() > kLongestRegex) {
    return Error{ErrorCode::invalid, fmt::format("term_regex may be up to {} bytes long", kLongestRegex)};
  }
  RE2::Options options(RE2::Latin1);  // Terms are bytes.
  options.set_log_errors(false);
  options.set_max_mem(kMiB);
  auto regex = std::make_shared<const RE2>(pattern_, options);
  if (regex->error_code() == RE2::ErrorPatternTooLarge || regex->ProgramSize() > kLargestRegexProgram) {
    return Error{ErrorCode::invalid,
                 fmt::format("term_regex {} is too complex: the limit is {} instructions; use smaller repeat counts",
                             quote(pattern_), kLargestRegexProgram)};
  }
  if (!regex->ok()) {
    return Error{ErrorCode::invalid,
                 fmt::format("term_regex {} is not an RE2 expression: {}. RE2 is PCRE without back-references, "
                             "look-around or repeat counts over 1000",
                             quote(pattern_), printable(regex->error()))};
  }
  regex_ = std::move(regex);
  return Ok{};
}

Result<std::vector<bool>> TermFilter::match(const std::vector<ScanRow>& rows) {
  if (!regex_) {
    if (const Status compiled = compile(); !compiled) return compiled.error();
  }
  std::vector<bool> matches;
  std::size_t steps = 0;
  for (auto row = rows.begin(); row != rows.end() && steps < kMatchingStepsAtOnce; ++row) {
    const std::string& text = of_keys_ ? row->position.key : row->position.term;
    matches.push_back(RE2::PartialMatch(text, *regex_));
    steps += text.size() * static_cast<std::size_t>(regex_->ProgramSize());
  }
  return matches;
}

}  // namespace kindred
