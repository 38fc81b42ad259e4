#include "host/real_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <ctime>
#include <filesystem>

namespace kindred {
namespace {

using Catch::Contains;

struct ScratchFolder {
  ScratchFolder() { REQUIRE(::mkdtemp(path.data()) != nullptr); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::unique_ptr<File> file_with(std::string_view bytes) {
    auto file = files.open(file_path());
    REQUIRE(file);
    REQUIRE((*file)->write(0, bytes));
    REQUIRE((*file)->sync());
    return *std::move(file);
  }

  std::unique_ptr<leveldb::RandomAccessFile> as_table() {
    leveldb::RandomAccessFile* table = nullptr;
    REQUIRE(files.NewRandomAccessFile(file_path(), &table).ok());
    return std::unique_ptr<leveldb::RandomAccessFile>(table);
  }

  void drop_from_page_cache() const {
    const int descriptor = ::open(file_path().c_str(), O_RDONLY | O_CLOEXEC);
    ::posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    ::close(descriptor);
  }

  [[nodiscard]] std::string file_path() const { return path + "/file"; }

  std::string path = std::filesystem::temp_directory_path() / "kindred-XXXXXX";
  RealFiles files;
};

Result<std::string> read_text(const File& file, std::uint64_t offset, std::size_t size) {
  std::string text(size, '?');
  const Result<std::size_t> count = file.read(offset, text);
  if (!count) return count.error();
  return text.substr(0, *count);
}

bool read_misses(const File& file, std::uint64_t offset, std::size_t size) {
  CachedReadsOnly scope;
  const Result<std::string> text = read_text(file, offset, size);
  CHECK((text || text.error().code == ErrorCode::cold));
  return !text;
}

}  // namespace

TEST_CASE("a file is written, resized and read at offsets, and keeps its bytes when opened again") {
  ScratchFolder folder;
  REQUIRE(folder.file_with("abcdef")->write(2, "XY"));
  const auto file = folder.file_with("");
  CHECK(*read_text(*file, 1, 4) == "bXYe");
  CHECK(*read_text(*file, 4, 100) == "ef");
  CHECK(read_text(*file, 100, 4)->empty());
  REQUIRE(file->resize(3));
  REQUIRE(file->resize(5));
  CHECK(*read_text(*file, 0, 100) == std::string("abX\0\0", 5));
  CHECK(folder.files.sync_folder(folder.path));
}

TEST_CASE("a thread gives way only after it has had more than its share of a core") {
  RealFiles files;
  const auto work = [] {
    for (const std::clock_t began = std::clock(); std::clock() - began < CLOCKS_PER_SEC / 100;) continue;
  };
  files.give_way(1);
  work();
  CHECK(files.give_way(1e-6));
  work();
  CHECK_FALSE(files.give_way(2));
}

TEST_CASE("file errors have their kind and name the path") {
  ScratchFolder folder;
  const Error missing = folder.files.open(folder.path + "/no/file").error();
  CHECK(missing.code == ErrorCode::not_found);
  CHECK_THAT(missing.message, Contains(folder.path + "/no/file"));
  CHECK(folder.files.sync_folder(folder.path + "/no").error().code == ErrorCode::not_found);
  CHECK(folder.files.open(folder.path).error().code == ErrorCode::io);
  leveldb::RandomAccessFile* table = nullptr;
  CHECK(folder.files.NewRandomAccessFile(folder.file_path(), &table).IsNotFound());

  const Error full = (*folder.files.open("/dev/full"))->write(0, "x").error();
  CHECK(full.code == ErrorCode::disk_full);
  CHECK_THAT(full.message, Contains("/dev/full"));
}

TEST_CASE("a table that is cut short while it is open gives a short read") {
  ScratchFolder folder;
  const auto file = folder.file_with(std::string(100'000, 'x'));
  const auto table = folder.as_table();
  REQUIRE(file->resize(10));
  std::string scratch(100, '?');
  leveldb::Slice bytes;
  CHECK(table->Read(5, 100, &bytes, scratch.data()).ok());
  CHECK(bytes.ToString() == "xxxxx");
  CHECK(table->Read(90'000, 100, &bytes, scratch.data()).ok());
  CHECK(bytes.empty());
}

TEST_CASE("a thread that may not wait opens no table and takes no short read") {
  ScratchFolder folder;
  CHECK(read_misses(*folder.file_with("abc"), 1, 3));
  const auto table = folder.as_table();
  {
    CachedReadsOnly scope;
    std::string scratch(4, '?');
    leveldb::Slice bytes;
    CHECK_FALSE(table->Read(0, 4, &bytes, scratch.data()).ok());
  }
  CachedReadsOnly scope;
  leveldb::RandomAccessFile* another = nullptr;
  CHECK(folder.files.NewRandomAccessFile(folder.file_path(), &another).IsIOError());
}

TEST_CASE("a thread that may not wait reads only what is in the page cache") {
  constexpr std::size_t kSize = 1 << 20;
  ScratchFolder folder;
  const auto file = folder.file_with(std::string(kSize, 'x'));
  if (read_misses(*file, 0, kSize)) {
    WARN("the file system of " << folder.path << " cannot tell whether a read would wait");
    return;
  }
  // The kernel starts to fetch what was missed, and now and then has it before the call returns.
  bool missed = false;
  for (int attempt = 0; attempt < 100 && !missed; ++attempt) {
    folder.drop_from_page_cache();
    missed = read_misses(*file, 0, kSize);
  }
  CHECK(missed);
  CHECK(read_text(*file, 0, kSize)->size() == kSize);
  CHECK_FALSE(read_misses(*file, 0, kSize));
}

}  // namespace kindred
