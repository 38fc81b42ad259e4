#include "mdc_repl/snapshot/pruning.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text.h"
#include "mdc_repl/snapshot/census.h"
#include "proto/codec.h"

namespace kindred::snapshot {
namespace {

// Files that pruning adds to a snapshot's folder. The manifest does not list them, and a restore does not read them.
constexpr const char* kKeptFile = "/kept.txt";
constexpr const char* kTrendFile = "/trend";
constexpr const char* kLossesFile = "/losses";

// Empty if it cannot be read.
std::string read_sidecar(const std::string& path) {
  Result<std::string> bytes = read_whole_file(path);
  return bytes ? *std::move(bytes) : "";
}

Status write_sidecar(const std::string& path, std::string_view bytes) {
  std::remove(path.c_str());
  return write_new_file(path, bytes);
}

Trend trend_of(const std::string& path) {
  Result<Trend> trend = codec::decode<Trend>(read_sidecar(path + kTrendFile));
  return trend ? *std::move(trend) : Trend{};
}

Status add_to_trend(const std::string& path, Trend trend) {
  if (trend.peaks.empty() && trend.replaced.empty()) return Ok{};
  for (const auto& [bucket, peak] : trend_of(path).peaks) trend.peaks[bucket] = std::max(trend.peaks[bucket], peak);
  return write_sidecar(path + kTrendFile, codec::encode(trend));
}

std::vector<Loss> losses_of(const std::string& path) {
  Result<std::vector<Loss>> losses = codec::decode<std::vector<Loss>>(read_sidecar(path + kLossesFile));
  return losses ? *std::move(losses) : std::vector<Loss>();
}

std::string describe_loss(const Loss& loss) {
  const std::string where = loss.bucket.type.empty()   ? "all buckets"
                            : loss.bucket.name.empty() ? "bucket type " + quote(loss.bucket.type)
                                                       : describe(loss.bucket);
  return "it is the last from before a mass loss: " +
         (loss.of_content ? fmt::format("the {} keys in {} lost over half of their bytes", loss.held, where)
                          : fmt::format("of {} keys in {}, {} were left", loss.held, where, loss.left));
}

class Pruner {
 public:
  Pruner(SnapshotFolder& folder, const Reader& newest) : folder_(folder), newest_(newest) {}

  Result<Pruning> run(std::uint64_t keep) {
    if (const Status listed = list(); !listed) return listed.error();
    mark_surplus(keep);
    for (std::size_t index = 0; index < snapshots_.size(); ++index) {
      if (const Status done = snapshots_[index].surplus ? delete_unless_needed(index) : Ok{}; !done)
        return done.error();
      snapshots_[index].census.reset();
    }
    if (const Status done = thin_out_kept(); !done) return done.error();
    return result_;
  }

 private:
  struct Candidate {
    std::string path;
    Reader reader;
    bool surplus = false;
    std::optional<Result<Census>> census;
  };

  Status list() {
    const Result<std::vector<std::string>> paths = dated_folders(folder_.path());
    if (!paths) return paths.error();
    for (const std::string& path : *paths) {
      Result<Reader> reader = Reader::open(path);
      if (!reader || reader->catalog().cluster != newest_.catalog().cluster) continue;
      if (std::filesystem::path(path).filename() != reader->manifest().id) continue;
      snapshots_.push_back({path, *std::move(reader)});
    }
    return Ok{};
  }

  void mark_surplus(std::uint64_t keep) {
    std::uint64_t later = 0;
    std::uint64_t later_complete = 0;
    for (std::size_t index = snapshots_.size(); index-- > 0;) {
      Candidate& snapshot = snapshots_[index];
      if (!why_kept(snapshot.path).empty()) continue;
      const bool complete = snapshot.reader.manifest().is_complete();
      snapshot.surplus = (complete ? later_complete : later) >= keep;
      ++later;
      if (complete) ++later_complete;
    }
  }

  const Result<Census>& census_of(Candidate& snapshot) {
    if (!snapshot.census) snapshot.census = take_census(snapshot.reader, newest_.catalog().time);
    return *snapshot.census;
  }

  // The next snapshot that is undamaged, and complete if this one is. Null if there is none.
  Candidate* successor_of(std::size_t index) {
    const bool complete = snapshots_[index].reader.manifest().is_complete();
    for (std::size_t next = index + 1; next < snapshots_.size(); ++next) {
      if ((!complete || snapshots_[next].reader.manifest().is_complete()) && census_of(snapshots_[next])) {
        return &snapshots_[next];
      }
    }
    return nullptr;
  }

  Status spare(const Candidate& snapshot, std::string reason) {
    result_.spared.push_back({snapshot.path, std::move(reason)});
    return Ok{};
  }

  Status delete_unless_needed(std::size_t index) {
    Candidate& snapshot = snapshots_[index];
    const Result<Census>& census = census_of(snapshot);
    if (!census) return spare(snapshot, census.error().message);
    Candidate* next = successor_of(index);
    if (next == nullptr) return spare(snapshot, "no later snapshot is both sound and complete");
    const Result<Census>& newest = census_of(snapshots_.back());
    if (!newest) return newest.error();

    const Trend trend = trend_of(snapshot.path);
    const std::vector<Loss> losses = losses_after(*census, trend, *census_of(*next), *newest);
    Status status = add_to_trend(next->path, trend_after(*census, trend, *census_of(*next), !losses.empty()));
    if (!status || losses.empty()) return status ? remove(snapshot) : status;
    // The last loss is reported because it names a single bucket, if any does. The first is the cluster's total.
    status = write_sidecar(snapshot.path + kLossesFile, codec::encode(losses));
    if (status) status = write_sidecar(snapshot.path + kKeptFile, describe_loss(losses.back()) + "\n");
    return status ? spare(snapshot, describe_loss(losses.back())) : status;
  }

  // A bucket that is filled and emptied again and again, such as a queue, would keep snapshots without end. So for each
  // bucket, only those from before its first, its largest and its latest loss stay.
  Status thin_out_kept() {
    struct Chosen {
      const Candidate* first;
      const Candidate* largest;
      const Candidate* latest;
      std::uint64_t most_held;
    };
    std::map<BucketId, Chosen> chosen;
    std::vector<const Candidate*> kept;
    for (const Candidate& snapshot : snapshots_) {
      const std::vector<Loss> losses = losses_of(snapshot.path);
      if (!losses.empty()) kept.push_back(&snapshot);
      for (const Loss& loss : losses) {
        Chosen& best =
            chosen.try_emplace(loss.bucket, Chosen{&snapshot, &snapshot, &snapshot, loss.held}).first->second;
        best.latest = &snapshot;
        if (loss.held > best.most_held) best = {best.first, &snapshot, &snapshot, loss.held};
      }
    }
    for (const auto& [bucket, best] : chosen) {
      for (const Candidate* needed : {best.first, best.largest, best.latest}) std::erase(kept, needed);
    }
    for (const Candidate* snapshot : kept) {
      if (Status removed = remove(*snapshot); !removed) return removed;
    }
    return Ok{};
  }

  Status remove(const Candidate& snapshot) {
    std::erase_if(result_.spared, [&snapshot](const Spared& spared) { return spared.path == snapshot.path; });
    result_.deleted.push_back(snapshot.path);
    return folder_.remove(snapshot.reader.manifest().id);
  }

  SnapshotFolder& folder_;
  const Reader& newest_;
  std::vector<Candidate> snapshots_;  // Oldest first.
  Pruning result_;
};

}  // namespace

Result<Pruning> prune(SnapshotFolder& folder, const Reader& newest, std::uint64_t keep) {
  return Pruner(folder, newest).run(keep);
}

std::string why_kept(const std::string& path) {
  const std::string note = read_sidecar(path + kKeptFile);
  return {note.begin(), std::ranges::find_if(note, [](unsigned char c) { return std::iscntrl(c) != 0; })};
}

}  // namespace kindred::snapshot
