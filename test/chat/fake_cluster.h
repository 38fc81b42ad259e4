#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "chat/store/key_value.h"

namespace kindred::chat {

// A cluster in memory whose requests take effect one at a time, in random order. It can be cut in two, and can fail
// requests before or after they take effect.
class FakeCluster {
 public:
  // One way into the cluster. While the cluster is cut, side 1 has no majority.
  class Side : public KeyValue {
   public:
    Side(FakeCluster& cluster, std::size_t number) : cluster_(cluster), number_(number) {}

    Async<Fetched> get(Get request, Instant /*deadline*/) override {
      return later<Fetched>([this, request]() -> Result<Fetched> {
        ++cluster_.reads;
        if (request.majority && is_minority()) return down();
        return fetch(request.key.name);
      });
    }

    Async<Ok> put(Store request, Instant /*deadline*/) override {
      return later<Ok>([this, request]() -> Status {
        if ((request.majority || request.if_absent) && is_minority()) return down();
        if (request.if_absent && !fetch(request.key.name).siblings.empty())
          return Error{ErrorCode::precondition_failed};
        replace(request.key.name, request.context);
        copy().values[request.key.name][++cluster_.writes_] = request.content.value;
        return Ok{};
      });
    }

    Async<Ok> remove(Remove request, Instant /*deadline*/) override {
      return later<Ok>([this, request]() -> Status {
        if (request.context.empty() && is_minority()) return down();
        replace(request.key.name, request.context.empty() ? fetch(request.key.name).context : request.context);
        return Ok{};
      });
    }

    Async<RangePage> range(Range request, Instant /*deadline*/) override {
      return later<RangePage>([this, request]() -> Result<RangePage> {
        ++cluster_.reads;
        std::vector<std::string> keys;
        for (auto key = copy().values.lower_bound(*request.first);
             key != copy().values.end() && key->first <= *request.last; ++key) {
          const bool passed =
              request.after && (request.backwards ? key->first >= *request.after : key->first <= *request.after);
          if (!passed && !key->second.empty()) keys.push_back(key->first);
        }
        if (request.backwards) std::ranges::reverse(keys);
        RangePage page{.more = keys.size() > request.limit, .retained_from = cluster_.retained_from};
        keys.resize(std::min<std::size_t>(keys.size(), request.limit));
        for (const std::string& key : keys) page.rows.push_back({key, fetch(key)});
        return page;
      });
    }

    Async<std::vector<Result<Fetched>>> get_all(std::vector<Get> requests, Instant deadline) override {
      return each(&Side::get, std::move(requests), deadline);
    }
    Async<std::vector<Status>> put_all(std::vector<Store> requests, Instant deadline) override {
      return each(&Side::put, std::move(requests), deadline);
    }
    Async<std::vector<Status>> remove_all(std::vector<Remove> requests, Instant deadline) override {
      return each(&Side::remove, std::move(requests), deadline);
    }
    Async<Ok> document_bucket(BucketId, std::string, bool, Instant) override { return ready<Ok>(Ok{}); }
    Async<ClusterTime> time(Instant) override {
      return ready<ClusterTime>(ClusterTime{cluster_.clock, cluster_.clock});
    }
    [[nodiscard]] Instant now() const override { return {}; }
    [[nodiscard]] std::uint64_t random() override { return cluster_.random(); }

   private:
    friend class FakeCluster;

    struct Copy {
      std::map<std::string, std::map<std::uint64_t, std::string>> values;  // By key, and by the number of the write.
      std::set<std::uint64_t> replaced;
    };

    static Error down() { return {ErrorCode::unavailable, "too few nodes answered"}; }
    [[nodiscard]] bool is_minority() const { return cluster_.is_cut_ && number_ == 1; }
    Copy& copy() { return is_minority() ? copy_ : cluster_.sides_[0].copy_; }

    Fetched fetch(const std::string& key) {
      Fetched fetched;
      for (const auto& [write, value] : copy().values[key]) {
        fetched.siblings.push_back({.content = {.value = value}});
        fetched.context += std::to_string(write) + " ";
      }
      return fetched;
    }

    void replace(const std::string& key, const std::string& context) {
      std::istringstream writes(context);
      for (std::uint64_t write = 0; writes >> write;) {
        copy().values[key].erase(write);
        copy().replaced.insert(write);
      }
    }

    template <typename T>
    Async<T> later(std::function<Result<T>()> effect) {
      return Async<T>([this, effect = std::move(effect)](Callback<T> done) {
        cluster_.steps_.emplace_back([this, effect, done = std::move(done)] {
          if (cluster_.random() % 1000 >= cluster_.failures_per_thousand) return done(effect());
          if (cluster_.random() % 2 == 0) std::ignore = effect();
          done(down());
        });
      });
    }

    template <typename T, typename Request>
    Async<std::vector<Result<T>>> each(Async<T> (Side::*call)(Request, Instant), std::vector<Request> requests,
                                       Instant deadline) {
      using Outcomes = std::vector<Result<T>>;
      return Async<Outcomes>([this, call, requests = std::move(requests), deadline](const Callback<Outcomes>& done) {
        const auto outcomes = std::make_shared<Outcomes>(requests.size(), down());
        const auto left = std::make_shared<std::size_t>(requests.size());
        if (requests.empty()) done(*outcomes);
        for (std::size_t i = 0; i < requests.size(); ++i) {
          (this->*call)(requests[i], deadline).then([outcomes, left, i, done](Result<T> outcome) {
            (*outcomes)[i] = std::move(outcome);
            if (--*left == 0) done(*outcomes);
          });
        }
      });
    }

    FakeCluster& cluster_;
    std::size_t number_;
    Copy copy_;
  };

  explicit FakeCluster(unsigned seed = 1) : random(seed) {}

  Side& side(std::size_t number) { return sides_.at(number); }

  // Lets one waiting request take effect. False if there is none.
  bool step() {
    if (steps_.empty()) return false;
    std::swap(steps_[random() % steps_.size()], steps_.back());
    const std::function<void()> next = std::move(steps_.back());
    steps_.pop_back();
    next();
    return true;
  }

  template <typename T>
  Result<T> finish(Async<T> call) {
    std::optional<Result<T>> result;
    std::move(call).then([&](Result<T> outcome) { result.emplace(std::move(outcome)); });
    while (!result && step()) continue;
    return std::move(result).value();
  }

  void cut() {
    if (!std::exchange(is_cut_, true)) sides_[1].copy_ = sides_[0].copy_;
  }

  void heal() {
    if (!std::exchange(is_cut_, false)) return;
    Side::Copy& whole = sides_[0].copy_;
    whole.replaced.merge(sides_[1].copy_.replaced);
    for (auto& [key, siblings] : sides_[1].copy_.values) whole.values[key].merge(siblings);
    for (auto& [key, siblings] : whole.values) {
      std::erase_if(siblings, [&](const auto& sibling) { return whole.replaced.contains(sibling.first); });
    }
  }

  [[nodiscard]] std::size_t keys_containing(std::string_view part) const {
    return std::ranges::count_if(sides_[0].copy_.values, [part](const auto& key) {
      return !key.second.empty() && key.first.find(part) != std::string::npos;
    });
  }

  std::mt19937_64 random;
  WallTime clock{std::chrono::seconds(1'800'000'000)};
  std::optional<WallTime> retained_from;
  unsigned failures_per_thousand = 0;
  std::size_t reads = 0;

 private:
  std::array<Side, 2> sides_{Side(*this, 0), Side(*this, 1)};
  std::vector<std::function<void()>> steps_;
  std::uint64_t writes_ = 0;
  bool is_cut_ = false;
};

}  // namespace kindred::chat
