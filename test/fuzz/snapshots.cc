// A snapshot's files: damaged as a disk would, and with checksums that vouch for anything.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "mdc_repl/snapshot/reader.h"
#include "mdc_repl/snapshot/writer.h"
#include "proto/codec.h"
#include "test/fuzz/target.h"

namespace kindred::fuzz {
namespace {

enum SnapshotInput { kManifestFile, kSegmentFile, kCatalogBlock, kEntryBlock, kSnapshotInputs };

snapshot::Entry sample_entry() { return snapshot::Entry::of(sample_key(), sample_object(), {}); }

snapshot::Catalog sample_catalog() {
  return {ClusterId{1}, "na1", 2, {{"chat", {{"n_val", "3"}}}}, {{sample_key().bucket, {{"allow_mult", "true"}}}}};
}

// A good snapshot of the sample in a temporary folder, for as long as this lives.
struct SampleSnapshot {
  SampleSnapshot() {
    std::filesystem::create_directory(folder);
    snapshot::Writer writer(folder, "20240101T000000Z");
    require(writer.add(sample_entry()) && writer.finish(sample_catalog(), {.absent_members = {"n2"}}),
            "the sample can be written");
    manifest = *snapshot::Manifest::read(folder);
  }
  ~SampleSnapshot() { std::filesystem::remove_all(folder); }

  [[nodiscard]] std::string path_of(SnapshotInput file) const {
    return folder / (file == kManifestFile ? snapshot::kManifestName : manifest.segments.front().name);
  }

  [[nodiscard]] std::string bytes_of(SnapshotInput file) const {
    return *snapshot::File::open(path_of(file))->read(std::filesystem::file_size(path_of(file)));
  }

  void replace_block(snapshot::SegmentSeal& seal, std::string_view block) const {
    std::filesystem::remove(folder / seal.name);
    std::filesystem::remove(path_of(kManifestFile));
    Result<snapshot::SegmentWriter> segment = snapshot::SegmentWriter::create(folder, seal.name);
    require(segment->append(block).ok(), "a block can be written");
    seal = *segment->finish();
    require(manifest.write(folder).ok(), "a manifest can be written");
  }

  [[nodiscard]] bool verifies() const {
    const Result<snapshot::Reader> reader = snapshot::Reader::open(folder);
    return reader && reader->verify([](const snapshot::Entry& entry) {
      require(entry.object()->well_formed(), "a verified object is well formed");
    });
  }

  std::filesystem::path folder = std::filesystem::temp_directory_path() / ("kindred-fuzz-" + std::to_string(getpid()));
  snapshot::Manifest manifest;
};

void test_snapshots(std::string_view input) {
  const auto choice = static_cast<SnapshotInput>(take_choice(input, kSnapshotInputs));
  SampleSnapshot sample;
  if (choice == kManifestFile || choice == kSegmentFile) {
    const bool unchanged = input == sample.bytes_of(choice);
    std::ofstream(sample.path_of(choice)) << input;
    require(sample.verifies() == unchanged, "any change to a file is noticed");
  } else {
    sample.replace_block(choice == kCatalogBlock ? sample.manifest.catalog : sample.manifest.segments.front(), input);
    std::ignore = sample.verifies();
  }
}

Seeds snapshot_seeds() {
  const SampleSnapshot sample;
  return {with_choice(kManifestFile, sample.bytes_of(kManifestFile)),
          with_choice(kSegmentFile, sample.bytes_of(kSegmentFile)),
          with_choice(kCatalogBlock, codec::encode(sample_catalog())),
          with_choice(kEntryBlock, codec::encode(sample_entry()))};
}

}  // namespace

const Target kSnapshots{"snapshots", snapshot_seeds, test_snapshots};

}  // namespace kindred::fuzz
