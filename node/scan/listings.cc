#include "node/scan/listings.h"

#include <algorithm>

namespace kindred {

Listings::Listings(std::shared_ptr<const ClusterConfig> config, const std::vector<Target>& asked,
                   std::vector<Result<ShardListing>> replies)
    : config_(std::move(config)) {
  for (std::size_t index = 0; index < asked.size(); ++index) {
    if (replies[index]) {
      listings_[asked[index]] = std::move(*replies[index]);
    } else {
      failures_ += "; " + replies[index].error().message;
    }
  }
}

std::vector<NodeId> Listings::owners_heard(Arc arc, std::uint32_t copies) const {
  std::vector<NodeId> heard;
  for (const Seat seat : config_->placement.layout.owners(arc, copies)) {
    const Member* owner = config_->member(seat);
    const auto listing = owner == nullptr ? listings_.end() : listings_.find({owner->id, arc % owner->shards});
    if (listing != listings_.end() && !listing->second.unfilled.contains(arc)) heard.push_back(owner->id);
  }
  return heard;
}

Status Listings::check_coverage(std::span<const Arc> arcs, std::uint32_t copies, std::uint32_t owners_needed) const {
  const std::size_t needed =
      std::clamp<std::size_t>(owners_needed, 1, config_->placement.layout.owners(0, copies).size());
  for (const Arc arc : arcs) {
    const std::size_t heard = owners_heard(arc, copies).size();
    if (heard >= needed) continue;
    return Error{ErrorCode::unavailable,
                 fmt::format("the answer would be incomplete: {} owners of arc {} answered and {} must{}", heard, arc,
                             needed, failures_)};
  }
  return Ok{};
}

bool Listings::may_lack_keys(std::span<const Arc> arcs, std::uint32_t copies) const {
  if (std::ranges::all_of(listings_, [](const auto& entry) { return entry.second.possibly_lost.empty(); }))
    return false;
  return std::ranges::any_of(arcs, [&](Arc arc) {
    return std::ranges::all_of(owners_heard(arc, copies), [&](NodeId owner) {
      return listings_.at({owner, arc % config_->member(owner)->shards}).possibly_lost.contains(arc, copies);
    });
  });
}

Listings::Merged Listings::merge(const ScanRequest& request) {
  return merge(request, [&request](const ScanPosition& position) { return ObjectKey{request.bucket, position.key}; });
}

Listings::Merged Listings::merge_buckets(const std::string& type) {
  return merge({}, [&type](const ScanPosition& position) { return ObjectKey{{type, position.key}, position.term}; });
}

Listings::Merged Listings::merge(const ScanRequest& request,
                                 const std::function<ObjectKey(const ScanPosition&)>& key_at) {
  struct Sighting {
    std::string order;
    NodeId node;
    ListedRow* row;
  };
  const auto before = [&](const std::string& a, const std::string& b) { return request.backwards ? b < a : a < b; };
  std::vector<Sighting> sightings;
  std::optional<std::string> horizon;  // Past this, some shard may hold rows that it has not listed yet.
  for (auto& [shard, listing] : listings_) {
    for (ListedRow& row : listing.rows)
      sightings.push_back({scan_order(request.index, row.position), shard.node, &row});
    if (listing.more && !listing.rows.empty() && (!horizon || before(sightings.back().order, *horizon))) {
      horizon = sightings.back().order;
    }
  }
  std::stable_sort(sightings.begin(), sightings.end(), [&](const Sighting& a, const Sighting& b) {
    return a.order == b.order ? a.row->position.term < b.row->position.term : before(a.order, b.order);
  });

  Merged merged;
  auto first = sightings.begin();
  while (first != sightings.end() && merged.candidates.size() < request.limit &&
         !(horizon && before(*horizon, first->order))) {
    const auto end = std::find_if(first, sightings.end(), [&](const Sighting& s) { return s.order != first->order; });
    Candidate& candidate = merged.candidates.emplace_back(Candidate{first->row->position, true});
    const ObjectKey key = key_at(candidate.position);
    std::vector<NodeId> silent = owners_heard(config_->arc_of(key), config_->placement.copies.of(key.bucket));
    for (auto sighting = first; sighting != end; ++sighting) {
      // Only in a listing of buckets may these differ: a shard that lacks a bucket's first key lists a later one.
      if (request.index.empty() && sighting->row->position.term != candidate.position.term) break;
      std::erase(silent, sighting->node);
      candidate.agreed = candidate.agreed && sighting->row->plain && sighting->row->digest == first->row->digest;
      candidate.bytes = std::max(candidate.bytes, sighting->row->bytes);
      if (!sighting->row->object.empty()) candidate.object = std::move(sighting->row->object);
    }
    candidate.agreed = candidate.agreed && silent.empty();
    first = end;
  }
  if ((horizon || first != sightings.end()) && !merged.candidates.empty())
    merged.next = merged.candidates.back().position;
  return merged;
}

}  // namespace kindred
