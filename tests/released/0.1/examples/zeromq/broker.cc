#include "examples/zeromq/broker.h"

#include <dwell/event.h>

#include <cstring>
#include <thread>

namespace example {
namespace {

const dwell::EventType kForward = dwell::RegisterEvent("forward");
const dwell::Bucket kRecv = dwell::RegisterBucket("recv");
const dwell::Bucket kRoute = dwell::RegisterBucket("route");
const dwell::Bucket kJournal = dwell::RegisterBucket("journal");
const dwell::Bucket kSend = dwell::RegisterBucket("send");
const dwell::Counter kBytes = dwell::RegisterCounter("bytes");

zmq::message_t Receive(zmq::socket_t& socket) {
  zmq::message_t frame;
  while (!socket.recv(frame)) {
  }
  return frame;
}

void Route(std::uint64_t number, const Routing& routing) {
  const auto done = std::chrono::steady_clock::now() + routing.work;
  while (routing.work.count() > 0 && std::chrono::steady_clock::now() < done) {
  }
  if (routing.sync_every != 0 && number % routing.sync_every == 0) {
    dwell::Cost cost(kJournal);  // The lap around it leaves this out.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  }
}

}  // namespace

void RunBroker(zmq::socket_t& producers, zmq::socket_t& consumers, std::uint64_t count,
               const Routing& routing) {
  dwell::ProfileManager& profile = dwell::ProfileManager::Get(0);
  profile.PrepareThread(kForward, {kRecv, kRoute, kJournal, kSend});
  for (std::uint64_t number = 1; number <= count; ++number) {
    // Waiting for work is no part of an event. Ticks mean the same in every process on a host.
    zmq::message_t topic = Receive(producers);
    const zmq::message_t stamp = Receive(producers);
    dwell::Tick sent_at = dwell::kNoTick;
    if (stamp.size() == sizeof sent_at) std::memcpy(&sent_at, stamp.data(), sizeof sent_at);

    dwell::Event event(profile, kForward, sent_at);
    event.Tag("topic", topic.to_string_view());
    zmq::message_t body = Receive(producers);
    event.Count(kBytes, static_cast<std::int64_t>(body.size()));
    event.Lap(kRecv);
    Route(number, routing);
    event.Lap(kRoute);
    consumers.send(topic, zmq::send_flags::sndmore);
    consumers.send(body, zmq::send_flags::none);
    event.Lap(kSend);
  }
}

}  // namespace example
