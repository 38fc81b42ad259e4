#include "examples/chat_backend/players.h"

namespace example {
namespace {

using namespace kindred;

constexpr unsigned kRegulars = 8;
constexpr std::size_t kPage = 50;

std::string regular_name(const std::string& run, unsigned number) { return run + "-p" + std::to_string(number); }

std::string knows(const std::string& player, const std::string& jid) { return player + " knows " + jid; }
std::string likes(const std::string& player, const std::string& jid) { return player + " is a friend of " + jid; }
std::string blocks(const std::string& player, const std::string& jid) { return player + " blocks " + jid; }
std::string awaits(const std::string& player, const std::string& id) { return player + " has mail " + id; }
std::string posted(const std::string& channel, const std::string& author) { return author + " posted in " + channel; }
std::string edited(const std::string& channel, const std::string& author) { return author + " edited in " + channel; }

// Each regular has a channel of their name.
Status survey_channel(Backend& backend, const std::string& channel, std::set<std::string>& found) {
  for (auto page = backend.history.latest(channel, kPage);;
       page = backend.history.before(channel, page->front().id, kPage)) {
    if (!page) return page.error();
    if (page->empty()) return Ok{};
    for (const chat::Message& message : *page) {
      found.insert(posted(channel, message.author));
      if (message.text != "first draft") found.insert(edited(channel, message.author));
    }
  }
}

}  // namespace

Status Players::act() {
  const std::string regular = regular_name(run_, random_() % kRegulars);
  const std::string stranger = run_ + "-s" + std::to_string(thread_) + "-" + std::to_string(++strangers_);
  switch (random_() % 5) {
    case 0:
      return meet(regular, stranger);
    case 1:
      return block(regular, stranger);
    case 2:
      return write_to(regular, stranger);
    case 3:
      return log_in(regular);
    default:
      return chat(regular, stranger);
  }
}

Status Players::attempt(const std::string& fact, bool holds, const std::function<Status()>& call) {
  checker_.doubt(fact);
  Status done = call();
  if (done) checker_.promise(fact, holds);
  return done;
}

Status Players::meet(const std::string& regular, const std::string& stranger) {
  const std::string jid = Backend::jid_of(stranger);
  Status done = attempt(knows(regular, jid), true, [&] { return backend_.invite(stranger, regular); });
  if (done && coin()) done = attempt(likes(regular, jid), true, [&] { return backend_.accept(regular, stranger); });
  if (!done || coin()) return done;
  checker_.doubt(likes(regular, jid));
  return attempt(knows(regular, jid), false, [&] {
    return backend_.rosters.unfriend({regular, Backend::jid_of(regular)}, {stranger, jid});
  });
}

Status Players::block(const std::string& regular, const std::string& stranger) {
  const std::string jid = Backend::jid_of(stranger);
  Status done = attempt(blocks(regular, jid), true, [&] { return backend_.privacy.block(regular, jid); });
  if (!done || coin()) return done;
  return attempt(blocks(regular, jid), false, [&] { return backend_.privacy.unblock(regular, jid); });
}

Status Players::write_to(const std::string& regular, const std::string& stranger) {
  checker_.begin_shared(awaits(regular, stranger));
  const auto sent = backend_.send(stranger, regular, stranger, "are you there?");
  if (!sent) return sent.error();
  if (!*sent) return Error{ErrorCode::forbidden, stranger + " was turned away, though nobody blocked it"};
  checker_.promise_shared(awaits(regular, stranger));
  return Ok{};
}

Status Players::log_in(const std::string& regular) {
  std::vector<std::string> delivered;
  Status done = backend_.log_in(regular, [&](const chat::OfflineMessage& message) {
    checker_.doubt(delivered.emplace_back(awaits(regular, message.id)));
  });
  if (!done) return done;
  for (const std::string& fact : delivered) checker_.promise(fact, false);
  return Ok{};
}

Status Players::chat(const std::string& channel, const std::string& stranger) {
  const chat::MessageId id = backend_.history.next_id();
  const auto edit = [&] { return backend_.history.edit(channel, id, "second thoughts"); };
  Status done = attempt(posted(channel, stranger), true,
                        [&] { return backend_.history.post_as(channel, id, stranger, "first draft"); });
  if (done && coin()) done = attempt(edited(channel, stranger), true, edit);
  if (!done) return done;
  if (coin()) {
    const auto page = backend_.history.latest(channel, kPage);
    return page ? Status(Ok{}) : page.error();
  }
  // An edit races with the delete. It may find the message gone, and it must not bring it back.
  checker_.doubt(edited(channel, stranger));
  const auto racing = std::async(std::launch::async, edit);
  return attempt(posted(channel, stranger), false, [&] { return backend_.history.remove(channel, id); });
}

Result<std::set<std::string>> Players::survey(Backend& backend, const std::string& run) {
  std::set<std::string> found;
  for (unsigned number = 0; number < kRegulars; ++number) {
    const std::string regular = regular_name(run, number);
    const auto login = client::load_login(regular, backend.rosters, backend.privacy, backend.offline);
    if (!login) return login.error();
    for (const chat::Contact& contact : login->roster.contacts()) {
      found.insert(knows(regular, contact.jid));
      if (contact.subscription == chat::kFriends) found.insert(likes(regular, contact.jid));
    }
    for (const std::string& jid : login->privacy.blocked()) found.insert(blocks(regular, jid));
    for (const chat::OfflineMessage& message : login->messages) found.insert(awaits(regular, message.id));
    if (Status channel = survey_channel(backend, regular, found); !channel) return channel.error();
  }
  return found;
}

}  // namespace example
