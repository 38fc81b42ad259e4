#include "host/real_host.h"

#include <leveldb/env.h>
#include <netinet/in.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <future>
#include <thread>

#include "node/runtime/transport.h"

namespace kindred {
namespace {

using namespace std::chrono_literals;

struct SilentLog : Log {
  void write(LogLevel /*level*/, std::string_view /*line*/) override {}
};

struct Machine {
  SilentLog log;
  RealHost host{HostOptions{}, log, [] {}};
  Loop& loop = host.loop(0);
};

Address free_address() {
  const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in name{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof name;
  REQUIRE(::bind(probe, reinterpret_cast<sockaddr*>(&name), size) == 0);
  ::getsockname(probe, reinterpret_cast<sockaddr*>(&name), &size);
  ::close(probe);
  return {"127.0.0.1", ntohs(name.sin_port)};
}

template <typename T>
T await(std::promise<T>& promise) {
  std::future<T> future = promise.get_future();
  REQUIRE(future.wait_for(30s) == std::future_status::ready);
  return future.get();
}

// Sends "again" until the machine is destroyed.
void keep_sending(Machine& machine, const Address& address) {
  machine.host.transport(0).send({address.text()}, "again", false);
  machine.loop.after(10ms, [&machine, address] { keep_sending(machine, address); });
}

}  // namespace

TEST_CASE("one store's long compaction holds up no other's") {
  static std::promise<void> short_ran;  // Static, since nothing joins the jobs' threads.
  static std::promise<bool> overtaken;
  const auto long_job = [](void*) {
    overtaken.set_value(short_ran.get_future().wait_for(10s) == std::future_status::ready);
  };
  Machine machine;
  machine.host.files().Schedule(long_job, nullptr);
  machine.host.files().Schedule([](void*) { short_ran.set_value(); }, nullptr);
  CHECK(await(overtaken));
}

TEST_CASE("tasks run in order, and timers by deadline") {
  std::string order;
  std::promise<std::string> finished;
  Machine machine;
  machine.loop.after(1h, [&] { order += 'x'; });
  machine.loop.post([&] {
    machine.loop.post([&] {
      machine.loop.after(1ms, [&] { order += 'c'; });
      machine.loop.after(30ms, [&] { finished.set_value(order); });
      order += 'a';
    });
    machine.loop.post([&] { order += 'b'; });
  });
  machine.host.start();
  CHECK(await(finished) == "abc");
}

TEST_CASE("a task that keeps posting itself starves no timer") {
  std::promise<void> fired;
  Task again;
  Machine machine;
  again = [&] { machine.loop.post(again); };
  machine.loop.post(again);
  machine.loop.after(5ms, [&] { fired.set_value(); });
  machine.host.start();
  await(fired);
}

TEST_CASE("a blocked lane holds up neither the loop nor another lane") {
  std::promise<void> unblock;
  std::promise<bool> back_on_loop;
  Machine machine;
  machine.loop.post([&] {
    const auto loop_thread = std::this_thread::get_id();
    machine.loop.offload(
        Lane::scan, [&] { unblock.get_future().wait(); },
        [&, loop_thread] { back_on_loop.set_value(std::this_thread::get_id() == loop_thread); });
    machine.loop.offload(
        Lane::commit, [] {}, [&] { unblock.set_value(); });
  });
  machine.host.start();
  CHECK(await(back_on_loop));
}

TEST_CASE("stopping destroys the tasks that never ran") {
  const auto captured = std::make_shared<int>();
  Machine machine;
  machine.loop.after(1h, [captured] {});
  machine.loop.post([captured] {});
  machine.host.stop();
  machine.loop.post([captured] {});
  CHECK(captured.use_count() == 1);
}

TEST_CASE("frames sent before the connection is made arrive whole and in order") {
  std::vector<std::string> sent;
  for (int i = 0; i < 1000; ++i) sent.push_back(std::to_string(i));
  sent.emplace_back(120 * kMiB, 'x');
  std::vector<std::string> received;
  std::promise<void> all_here;

  const Address address = free_address();
  Machine receiver;
  REQUIRE(receiver.host.listen_for_peers(address).ok());
  receiver.host.transport(0).on_frame([&](std::string_view frame, const PeerRights&) {
    received.emplace_back(frame);
    if (received.size() == sent.size()) all_here.set_value();
  });
  receiver.host.start();
  Machine sender;
  sender.loop.post([&] {
    for (const std::string& frame : sent) sender.host.transport(0).send({address.text()}, frame, false);
  });
  sender.host.start();
  await(all_here);
  CHECK((received == sent));
}

TEST_CASE("a heartbeat overtakes the frames that congest its link") {
  constexpr int kBulkFrames = 1000;
  int bulk_received = 0;
  bool overtaken = false;
  std::promise<int> bulk_before_heartbeat;

  const Address address = free_address();
  Machine receiver;
  REQUIRE(receiver.host.listen_for_peers(address).ok());
  receiver.host.transport(0).on_frame([&](std::string_view frame, const PeerRights&) {
    if (overtaken) return;
    overtaken = frame == "hb";
    if (overtaken) return bulk_before_heartbeat.set_value(bulk_received);
    ++bulk_received;
    std::this_thread::sleep_for(10ms);  // A slow link.
  });
  receiver.host.start();
  Machine sender;
  sender.loop.post([&] {
    for (int i = 0; i < kBulkFrames; ++i)
      sender.host.transport(0).send({address.text()}, std::string(64 << 10, 'x'), false);
    sender.host.transport(0).send({address.text()}, "hb", true);
  });
  sender.host.start();
  CHECK(await(bulk_before_heartbeat) < kBulkFrames);
}

TEST_CASE("a peer is reached again after it restarts") {
  const Address address = free_address();
  Machine sender;
  sender.loop.post([&] { keep_sending(sender, address); });
  sender.host.start();
  for (int run = 0; run < 2; ++run) {
    std::promise<std::string> first_frame;
    bool heard = false;
    Machine receiver;
    REQUIRE(receiver.host.listen_for_peers(address).ok());
    receiver.host.transport(0).on_frame([&](std::string_view frame, const PeerRights&) {
      if (!std::exchange(heard, true)) first_frame.set_value(std::string(frame));
    });
    receiver.host.start();
    CHECK(await(first_frame) == "again");
  }
}

TEST_CASE("a peer port in use is an error that names it") {
  const Address address = free_address();
  Machine first;
  Machine second;
  REQUIRE(first.host.listen_for_peers(address).ok());
  CHECK_THAT(second.host.listen_for_peers(address).error().message,
             Catch::Contains(address.text()) && Catch::Contains("in use"));
}

}  // namespace kindred
