#include "tools/roster_import/text_file.h"

#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace kindred {
namespace {

constexpr std::size_t kCopyBytes = 64 << 10;

using TextFile = std::unique_ptr<std::filebuf>;

Error no_room_for_a_copy() {
  return {ErrorCode::io,
          fmt::format("cannot write a temporary copy: {}; set $TMPDIR to another folder", std::strerror(errno))};
}

Result<TextFile> nameless_file() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder != nullptr && *folder != '\0' ? folder : "/var/tmp") + "/kindred-XXXXXX";
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) return no_room_for_a_copy();
  auto file = std::make_unique<std::filebuf>();
  file->open(path, std::ios::in | std::ios::out | std::ios::binary);
  ::unlink(path.c_str());
  ::close(descriptor);
  return file;
}

// With no converter, the bytes stay as they are.
Result<TextFile> copy_of(std::istream& source, iconv_t converter, const std::string& encoding) {
  constexpr std::size_t kMostGrowth = 4;
  Result<TextFile> copy = nameless_file();
  if (!copy) return copy;
  std::ostream out(copy->get());
  std::string bytes(kCopyBytes, '\0');
  std::string text(kCopyBytes * kMostGrowth, '\0');
  std::uint64_t line = 1;
  for (std::size_t unread = 0; source && out;) {
    source.read(bytes.data() + unread, static_cast<std::streamsize>(bytes.size() - unread));
    if (converter == nullptr) {
      out.write(bytes.data(), source.gcount());
      continue;
    }
    unread += static_cast<std::size_t>(source.gcount());
    char* from = bytes.data();
    char* to = text.data();
    std::size_t room = text.size();
    const bool is_bad = iconv(converter, &from, &unread, &to, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ;
    line += static_cast<std::uint64_t>(std::count(text.data(), to, '\n'));
    if (is_bad || (!source && unread > 0)) {
      return Error{ErrorCode::invalid, fmt::format("line {} is not {}", line, quote(encoding))};
    }
    out.write(text.data(), to - text.data());
    std::memmove(bytes.data(), from, unread);  // The start of a character that goes on in the next bytes.
  }
  if (source.bad()) return Error{ErrorCode::io, std::strerror(errno)};
  if (!out.flush()) return no_room_for_a_copy();
  return copy;
}

}  // namespace

Result<TextFile> open_text_file(const std::string& path, const std::optional<std::string>& encoding) {
  const std::string name = path == "-" ? "/dev/stdin" : path;
  auto file = std::make_unique<std::filebuf>();
  struct stat facts {};
  if (file->open(name, std::ios::in | std::ios::binary) == nullptr || ::stat(name.c_str(), &facts) != 0) {
    return Error{ErrorCode::io, std::strerror(errno)};
  }
  if (S_ISREG(facts.st_mode) && !encoding) return file;
  std::istream source(file.get());
  if (!encoding) return copy_of(source, nullptr, "");
  iconv_t converter = iconv_open("UTF-8", encoding->c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return Error{ErrorCode::invalid, "the encoding " + quote(*encoding) + " is unknown; `iconv -l` lists them"};
  }
  Result<TextFile> copy = copy_of(source, converter, *encoding);
  iconv_close(converter);
  return copy;
}

}  // namespace kindred
