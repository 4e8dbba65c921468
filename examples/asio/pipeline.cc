// A broker's write path on Asio coroutines, with a flow for each publish.
//
//   clients -> I/O thread (read) -> workers (route) -> journal thread (commit) -> I/O thread (ack)
//
// The journal commits all that has gathered in one write. One of its commits stalls, and dwell's
// log then names it as the cause of the slow publishes.

#include <dwell/dwell.h>

#include <utility>  // Asio 1.22 needs it and does not include it.

// Keeps clang-format from sorting these together.
#include <asio.hpp>
#include <cstdio>
#include <iostream>
#include <thread>

namespace {

using namespace std::chrono_literals;

const dwell::FlowType kPublish = dwell::RegisterFlow("publish");
const dwell::KeyType kTopic = dwell::RegisterKey("topic");
const dwell::EventType kRead = dwell::RegisterEvent("read");
const dwell::EventType kRoute = dwell::RegisterEvent("route");
const dwell::EventType kCommit = dwell::RegisterEvent("commit");
const dwell::EventType kAck = dwell::RegisterEvent("ack");
const dwell::Bucket kAuthorize = dwell::RegisterBucket("authorize");
const dwell::Bucket kGroupCommit = dwell::RegisterBucket("group_commit");
const dwell::Bucket kDisk = dwell::RegisterBucket("disk");

constexpr int kClients = 8;
constexpr int kMessagesEach = 200;
constexpr int kCommitThatStalls = 50;

struct Message {
  int id = 0;
  dwell::Flow flow;
};

asio::awaitable<void> Sleep(std::chrono::microseconds time) {
  asio::steady_timer timer(co_await asio::this_coro::executor, time);
  co_await timer.async_wait(asio::use_awaitable);
}

class Journal {
 public:
  // Completes once the message is written.
  asio::awaitable<void> Append(Message& message) {
    message.flow.Wait(kGroupCommit);
    return asio::co_spawn(thread_, AwaitCommit(message), asio::use_awaitable);
  }

 private:
  asio::awaitable<void> AwaitCommit(Message& message) {
    if (batch_.empty()) asio::post(thread_, [this] { Commit(); });
    batch_.push_back(&message);
    asio::error_code cancelled;
    co_await committed_.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
  }

  // One event is a stage of every message in the batch.
  void Commit() {
    dwell::Event event(dwell::ProfileManager::Get(2), kCommit);
    event.Tag("messages", batch_.size());
    for (Message* message : std::exchange(batch_, {})) event.Join(message->flow);
    {
      const dwell::Cost cost(kDisk);  // A sleep stands in for write and fdatasync.
      std::this_thread::sleep_for(++commits_ == kCommitThatStalls ? 60'000us : 300us);
    }
    committed_.cancel();
  }

  asio::thread_pool thread_{1};
  asio::steady_timer committed_{thread_, asio::steady_timer::time_point::max()};
  std::vector<Message*> batch_;
  int commits_ = 0;
};

// The event crosses a co_await, and may go on in the other worker.
asio::awaitable<void> Route(Message& message) {
  dwell::Event event(dwell::ProfileManager::Get(1), kRoute, message.flow);
  event.Tag("message", message.id);
  event.Suspend(kAuthorize);
  co_await Sleep(100us);
  event.Resume();
}

asio::awaitable<void> Serve(std::string topic, asio::thread_pool& workers, Journal& journal) {
  dwell::ProfileManager& profile = dwell::ProfileManager::Get(0);
  for (int id = 0; id < kMessagesEach; ++id) {
    co_await Sleep(500us);  // For the client's next publish.
    Message message{id, dwell::Flow(kPublish)};
    {
      dwell::Event event(profile, kRead, message.flow);
      event.Key(kTopic, topic);
    }
    co_await asio::co_spawn(workers, Route(message), asio::use_awaitable);
    co_await journal.Append(message);
    const dwell::Event event(profile, kAck, message.flow);
    message.flow.End();
  }
}

void Run() {
  dwell::ProfileManager::Get(0).SetName("io");
  dwell::ProfileManager::Get(1).SetName("workers");
  dwell::ProfileManager::Get(2).SetName("journal");
  asio::io_context io;
  asio::thread_pool workers(2);
  Journal journal;
  for (int client = 0; client < kClients; ++client)
    asio::co_spawn(io, Serve(client % 4 == 0 ? "audit" : "orders", workers, journal),
                   asio::detached);
  io.run();
}

}  // namespace

int main() try {
  if (const absl::Status status = dwell::Start(); !status.ok()) std::cerr << status << '\n';
  Run();
  dwell::Stop();
  for (const dwell::FlowStats& flow : dwell::TakeSnapshot().flows) {
    std::cout << flow.count << " publishes, " << flow.slow << " slow, p99 "
              << flow.total.PercentileUs(99).value_or(0) << " us. Next: dwell report --by topic\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
