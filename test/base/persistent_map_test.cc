#include "base/persistent_map.h"

#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <vector>

namespace kindred {
namespace {

TEST_CASE("every copy of a persistent map stays what a plain map was at the time") {
  std::mt19937 random(1);
  std::vector<PersistentMap<unsigned, unsigned>> maps(1);
  std::vector<std::map<unsigned, unsigned>> models(1);
  for (unsigned step = 0; step < 400; ++step) {
    const unsigned key = random() % 300;
    maps.emplace_back(maps.back()).set(key, step);
    models.emplace_back(models.back())[key] = step;
  }
  for (std::size_t index = 0; index < maps.size(); ++index) {
    const unsigned first = random() % 300;
    using Entries = std::vector<std::pair<unsigned, unsigned>>;
    Entries visited;
    maps[index].visit_from(first, [&](unsigned key, unsigned value) {
      visited.emplace_back(key, value);
      return true;
    });
    REQUIRE(visited == Entries(models[index].lower_bound(first), models[index].end()));
    REQUIRE((maps[index].find(first) != nullptr) == models[index].contains(first));
  }
}

struct CountedKey {
  int number;
  int* comparisons;

  auto operator<=>(const CountedKey& other) const {
    ++*comparisons;
    return number <=> other.number;
  }
};

TEST_CASE("a persistent map stays shallow whatever the order of its keys") {
  const int order = GENERATE(0, 1, 2);
  int comparisons = 0;
  int most = 0;
  PersistentMap<CountedKey, int> map;
  for (int n = 0; n < 4096; ++n) {
    const int zigzag = n % 2 == 0 ? n : 10'000 - n;
    map.set({std::array{n, -n, zigzag}.at(order), &comparisons}, n);
    most = std::max(most, std::exchange(comparisons, 0));
  }
  CHECK(most <= 17);
}

}  // namespace
}  // namespace kindred
