#include "test/sim/workloads/claim_clients.h"

#include <fmt/format.h>

#include <array>

#include "test/sim/world/requests.h"

namespace kindred::sim {

using namespace std::chrono_literals;

void ClaimClients::start() {
  actions_left_ = random_.between(40, 120);
  active_ = true;
  act();
}

void ClaimClients::later(Duration delay, Task task) {
  ++under_way_;
  world_.scheduler().after(delay, [this, task = std::move(task)] {
    --under_way_;
    task();
  });
}

// Most races are for a new name. The others come back to one whose claims may have failed half way.
void ClaimClients::act() {
  if (!active_ || actions_left_ == 0) return;
  --actions_left_;
  const bool is_new = names_.empty() || random_.percent(55);
  if (is_new) names_.emplace_back();
  const std::size_t number = names_.size() - 1 - (is_new ? 0 : random_.below(std::min<std::size_t>(names_.size(), 8)));
  if (!names_[number].holder.empty() && random_.percent(40)) release(number);
  const Duration spread = random_.pick(std::array<Duration, 4>{0ms, 2ms, 20ms, 500ms});
  for (std::size_t racers = random_.between(2, 5); racers > 0; --racers) {
    later(random_.between(Duration(0), spread), [this, number] { claim(number); });
  }
  later(random_.between(0ms, 150ms), [this] { act(); });
}

void ClaimClients::claim(std::size_t number) {
  const std::string value = "claim" + std::to_string(++claims_made_);
  Machine* via = random_.pick(cluster_.machines());
  ++under_way_;
  const auto answered = [this, number, value, via](const Result<PutReply>& reply) {
    --under_way_;
    Name& name = names_[number];
    world_.scheduler().note("client", fmt::format("{} of {} via {}: {}", value, key_of(number).name, via->name(),
                                                  reply ? "won" : reply.error().message));
    const bool taken = !reply && reply.error().code == ErrorCode::precondition_failed;
    world_.count(reply ? "claims won" : taken ? "claims lost" : "claims failed");
    if (taken) name.refused.insert(value);
    if (!reply) return;
    if (!name.holder.empty())
      throw Failure(fmt::format("{} and {} both won {}", name.holder, value, describe(key_of(number))));
    name.holder = value;
    name.context = reply->object.context;
  };
  const RequestOptions options{.keep_siblings = true, .timeout = random_.pick(std::array<Duration, 3>{30ms, 2s, 20s})};
  via->ask(claiming(key_of(number), value, options), answered, random_.next());
}

void ClaimClients::release(std::size_t number) {
  names_[number].holder.clear();
  ++under_way_;
  world_.scheduler().note("client", key_of(number).name + " is given up");
  const auto answered = [this](const Result<DeleteReply>&) { --under_way_; };
  random_.pick(cluster_.machines())
      ->ask(deleting({.key = key_of(number), .context = names_[number].context}), answered, random_.next());
}

void ClaimClients::check() {
  for (std::size_t number = 0; number < names_.size(); ++number) {
    const Name& name = names_[number];
    const GetRequest request{.key = key_of(number), .options = {.keep_siblings = true}};
    const GetReply read = must(world_.await(*random_.pick(cluster_.members()), getting(request)));
    std::vector<std::string> found;
    for (const Sibling& sibling : read.object.siblings) {
      if (!sibling.is_deleted()) found.push_back(sibling.content.value);
    }
    const bool sound = name.holder.empty() ? found.empty() || (found.size() == 1 && !name.refused.contains(found[0]))
                                           : found == std::vector{name.holder};
    if (sound) continue;
    throw Failure(fmt::format("{} holds [{}], and its winner is \"{}\"", describe(request.key), fmt::join(found, ", "),
                              name.holder));
  }
}

}  // namespace kindred::sim
