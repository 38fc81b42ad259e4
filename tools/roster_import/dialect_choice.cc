#include "tools/roster_import/dialect_choice.h"

#include <fmt/core.h>

#include "tools/roster_import/file_rows.h"

namespace kindred {
namespace {

struct Trial {
  Evidence evidence;
  Status fits = Ok{};
};

Trial try_dialect(std::streambuf& text, const FileHeader& header, Dialect dialect) {
  Trial trial;
  trial.fits = for_each_row(
      text, header, dialect, [](const TableRow&) { return Ok{}; }, trial.evidence);
  return trial;
}

Error in_doubt(std::uint64_t line, std::string_view what) {
  return {
      ErrorCode::invalid,
      fmt::format("line {}: its {} can be read in two ways. Say who wrote the file with --format mysql, postgresql, "
                  "spreadsheet or plain, or {}",
                  line, what, kReadTheDatabase)};
}

// Between `escaped` and `plain`.
Result<Dialect> choose_unquoted(std::streambuf& text, const FileHeader& header, Evidence& evidence) {
  if (header.syntax.separator == '\t') {
    const Trial escaped = try_dialect(text, header, Dialect::escaped);
    evidence = escaped.evidence;
    if (evidence.stray_backslash == 0) {
      if (!escaped.fits) return escaped.fits.error();
      if (evidence.rare_escape != 0) return in_doubt(evidence.rare_escape, "backslashes");
      return Dialect::escaped;
    }
    evidence = {};
  }
  const Trial plain = try_dialect(text, header, Dialect::plain);
  return plain.fits ? Result<Dialect>(Dialect::plain) : plain.fits.error();
}

}  // namespace

Result<Dialect> choose_dialect(std::streambuf& text, const FileHeader& header) {
  if (header.syntax.dialect == Dialect::quoted) return Dialect::quoted;
  Evidence backslashes;
  Result<Dialect> unquoted = choose_unquoted(text, header, backslashes);
  const auto [quotes, fits] = try_dialect(text, header, Dialect::quoted);
  // A writer that quotes, but left the header alone, quotes all the cells that need it and no bare word.
  if (!fits || quotes.quoted_cell == 0 || quotes.stray_quote != 0) return unquoted;
  if (!unquoted) return Dialect::quoted;
  const bool shows_quoting = quotes.doubled_quote != 0 || quotes.more_empty_quotes != 0;
  if (!shows_quoting && quotes.needless_quotes != 0) return unquoted;
  if (shows_quoting && quotes.needless_quotes == 0 && backslashes.escape == 0) return Dialect::quoted;
  return in_doubt(quotes.quoted_cell, "quotes");
}

}  // namespace kindred
