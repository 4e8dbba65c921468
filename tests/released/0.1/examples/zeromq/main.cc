// A ZeroMQ broker with dwell in its loop, and the clients that drive it over Unix sockets.
//
//   dwell-example-zeromq [MESSAGES [WORK_US [SYNC_EVERY]]]

#include <dwell/dwell.h>
#include <semaphore.h>
#include <unistd.h>

#include <iostream>
#include <optional>
#include <string>
#include <thread>

#include "examples/zeromq/broker.h"

namespace {

// The producer keeps at most this many messages on their way.
constexpr unsigned kWindow = 64;

// The "@" puts the socket in Linux's abstract namespace, which leaves no file behind.
std::string Address(const char* side) {
  return "ipc://@dwell-example-" + std::to_string(getpid()) + "-" + side;
}

void Produce(zmq::context_t& context, std::uint64_t count, sem_t& window) {
  zmq::socket_t socket(context, zmq::socket_type::push);
  socket.connect(Address("in"));
  const std::string body(256, 'x');
  for (std::uint64_t i = 0; i < count; ++i) {
    sem_wait(&window);
    const dwell::Tick now = dwell::Now();
    socket.send(zmq::buffer(std::string_view(i % 2 == 0 ? "orders" : "quotes")),
                zmq::send_flags::sndmore);
    socket.send(zmq::buffer(&now, sizeof now), zmq::send_flags::sndmore);
    socket.send(zmq::buffer(body), zmq::send_flags::none);
  }
}

void Consume(zmq::context_t& context, std::uint64_t count, sem_t& window) {
  zmq::socket_t socket(context, zmq::socket_type::pull);
  socket.connect(Address("out"));
  for (zmq::message_t frame; count > 0;) {
    if (!socket.recv(frame) || frame.more()) continue;
    --count;
    sem_post(&window);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::uint64_t count = argc > 1 ? std::stoull(argv[1]) : 50'000;
  const example::Routing routing{std::chrono::microseconds(argc > 2 ? std::stoll(argv[2]) : 2),
                                 argc > 3 ? std::stoull(argv[3]) : 20'000};
  if (const absl::Status status = dwell::Start(); !status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }
  zmq::context_t context;
  zmq::socket_t producers(context, zmq::socket_type::pull);
  zmq::socket_t consumers(context, zmq::socket_type::push);
  producers.bind(Address("in"));
  consumers.bind(Address("out"));

  const auto began = std::chrono::steady_clock::now();
  {
    sem_t window;
    sem_init(&window, 0, kWindow);
    const std::jthread producer([&] { Produce(context, count, window); });
    const std::jthread consumer([&] { Consume(context, count, window); });
    example::RunBroker(producers, consumers, count, routing);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  dwell::Stop();

  std::cout << count << " messages delivered, "
            << static_cast<std::uint64_t>(static_cast<double>(count) / took.count())
            << " a second\n";
  for (const dwell::EventStats& stats : dwell::TakeSnapshot().events) {
    const std::optional<double> p99_us = stats.cost.PercentileUs(99);
    if (!p99_us) continue;  // dwell was off.
    std::cout << stats.event << ": " << stats.count << " events, " << stats.slow
              << " slow, p99 cost " << *p99_us << " us\n";
  }
} catch (const std::exception& error) {
  std::cerr << "dwell-example-zeromq [MESSAGES [WORK_US [SYNC_EVERY]]]: " << error.what() << '\n';
  return 1;
}
