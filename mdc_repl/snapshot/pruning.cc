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
constexpr const char* kKeptNote = "/kept.txt";
constexpr const char* kTrendNote = "/trend";
constexpr const char* kLossesNote = "/losses";

// Empty if it cannot be read.
std::string read_note(const std::string& path) {
  Result<File> file = File::open(path);
  const Result<std::uint64_t> size = file ? file->size() : file.error();
  Result<std::string> bytes = size ? file->read(*size) : size.error();
  return bytes ? *std::move(bytes) : "";
}

Status write_note(const std::string& path, std::string_view bytes) {
  std::remove(path.c_str());
  Result<File> file = File::create(path);
  if (!file) return file.error();
  const Status written = file->write(bytes);
  return written ? file->sync() : written;
}

Trend trend_of(const std::string& path) {
  Result<Trend> trend = codec::decode<Trend>(read_note(path + kTrendNote));
  return trend ? *std::move(trend) : Trend{};
}

Status add_to_trend(const std::string& path, Trend trend) {
  if (trend.peaks.empty() && trend.replaced.empty()) return Ok{};
  for (const auto& [bucket, peak] : trend_of(path).peaks) trend.peaks[bucket] = std::max(trend.peaks[bucket], peak);
  return write_note(path + kTrendNote, codec::encode(trend));
}

std::vector<Loss> losses_of(const std::string& path) {
  Result<std::vector<Loss>> losses = codec::decode<std::vector<Loss>>(read_note(path + kLossesNote));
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
  Pruner(Shelf& shelf, const Reader& newest) : shelf_(shelf), newest_(newest) {}

  Result<Pruning> run(std::uint64_t keep) {
    if (const Status listed = list(); !listed) return listed.error();
    mark_surplus(keep);
    for (std::size_t index = 0; index < series_.size(); ++index) {
      if (const Status done = series_[index].surplus ? weigh(index) : Ok{}; !done) return done.error();
      series_[index].census.reset();
    }
    if (const Status done = thin_out_kept(); !done) return done.error();
    return result_;
  }

 private:
  struct Taken {
    std::string path;
    Reader reader;
    bool surplus = false;
    std::optional<Result<Census>> census;
  };

  Status list() {
    const Result<std::vector<std::string>> paths = dated_folders(shelf_.path());
    if (!paths) return paths.error();
    for (const std::string& path : *paths) {
      Result<Reader> reader = Reader::open(path);
      if (!reader || reader->catalog().cluster != newest_.catalog().cluster) continue;
      if (std::filesystem::path(path).filename() != reader->manifest().id) continue;
      series_.push_back({path, *std::move(reader)});
    }
    return Ok{};
  }

  void mark_surplus(std::uint64_t keep) {
    std::uint64_t later = 0;
    std::uint64_t later_complete = 0;
    for (std::size_t index = series_.size(); index-- > 0;) {
      Taken& taken = series_[index];
      if (!why_kept(taken.path).empty()) continue;
      const bool complete = taken.reader.manifest().is_complete();
      taken.surplus = (complete ? later_complete : later) >= keep;
      ++later;
      if (complete) ++later_complete;
    }
  }

  const Result<Census>& census_of(Taken& taken) {
    if (!taken.census) taken.census = take_census(taken.reader, newest_.catalog().time);
    return *taken.census;
  }

  // The next that is sound, and complete if this one is. Null if there is none.
  Taken* successor_of(std::size_t index) {
    const bool complete = series_[index].reader.manifest().is_complete();
    for (std::size_t next = index + 1; next < series_.size(); ++next) {
      if ((!complete || series_[next].reader.manifest().is_complete()) && census_of(series_[next])) {
        return &series_[next];
      }
    }
    return nullptr;
  }

  Status spare(const Taken& taken, std::string reason) {
    result_.spared.push_back({taken.path, std::move(reason)});
    return Ok{};
  }

  Status weigh(std::size_t index) {
    Taken& taken = series_[index];
    const Result<Census>& census = census_of(taken);
    if (!census) return spare(taken, census.error().message);
    Taken* next = successor_of(index);
    if (next == nullptr) return spare(taken, "no later snapshot is both sound and complete");
    const Result<Census>& newest = census_of(series_.back());
    if (!newest) return newest.error();

    const Trend trend = trend_of(taken.path);
    const std::vector<Loss> losses = losses_after(*census, trend, *census_of(*next), *newest);
    Status status = add_to_trend(next->path, trend_after(*census, trend, *census_of(*next), !losses.empty()));
    if (!status || losses.empty()) return status ? remove(taken) : status;
    // The last is a single bucket's if there is one, which says more than the total.
    status = write_note(taken.path + kLossesNote, codec::encode(losses));
    if (status) status = write_note(taken.path + kKeptNote, describe_loss(losses.back()) + "\n");
    return status ? spare(taken, describe_loss(losses.back())) : status;
  }

  // A bucket that is filled and emptied again and again, such as a queue, would keep snapshots without end. So for each
  // bucket, only those from before its first, its largest and its latest loss stay.
  Status thin_out_kept() {
    struct Chosen {
      const Taken* first;
      const Taken* largest;
      const Taken* latest;
      std::uint64_t most_held;
    };
    std::map<BucketId, Chosen> chosen;
    std::vector<const Taken*> kept;
    for (const Taken& taken : series_) {
      const std::vector<Loss> losses = losses_of(taken.path);
      if (!losses.empty()) kept.push_back(&taken);
      for (const Loss& loss : losses) {
        Chosen& best = chosen.try_emplace(loss.bucket, Chosen{&taken, &taken, &taken, loss.held}).first->second;
        best.latest = &taken;
        if (loss.held > best.most_held) best = {best.first, &taken, &taken, loss.held};
      }
    }
    for (const auto& [bucket, best] : chosen) {
      for (const Taken* needed : {best.first, best.largest, best.latest}) std::erase(kept, needed);
    }
    for (const Taken* taken : kept) {
      if (Status removed = remove(*taken); !removed) return removed;
    }
    return Ok{};
  }

  Status remove(const Taken& taken) {
    std::erase_if(result_.spared, [&taken](const Spared& spared) { return spared.path == taken.path; });
    result_.deleted.push_back(taken.path);
    return shelf_.remove(taken.reader.manifest().id);
  }

  Shelf& shelf_;
  const Reader& newest_;
  std::vector<Taken> series_;  // Oldest first.
  Pruning result_;
};

}  // namespace

Result<Pruning> prune(Shelf& shelf, const Reader& newest, std::uint64_t keep) {
  return Pruner(shelf, newest).run(keep);
}

std::string why_kept(const std::string& path) {
  const std::string note = read_note(path + kKeptNote);
  return {note.begin(), std::ranges::find_if(note, [](unsigned char c) { return std::iscntrl(c) != 0; })};
}

}  // namespace kindred::snapshot
