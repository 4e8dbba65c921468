// What a client feels: the round trip of sparse requests through the ZeroMQ example's broker.
//
//   dwell-bench-round-trip [SAMPLES]

#include <fmt/core.h>

#include <thread>

#include "bench/measure.h"
#include "bench/watched.h"
#include "examples/zeromq/broker.h"

namespace dwell::bench {
namespace {

constexpr double kTargetRatio = 1.03;
constexpr std::chrono::milliseconds kGap{2};
// The modes take turns of this many samples, so that both meet the same machine. The first few
// requests of a turn are not timed, since the change of mode has just woken dwell's threads.
constexpr int kTurnLength = 50;
constexpr int kUntimed = 3;

class Client {
 public:
  Client(zmq::context_t& context, const std::string& address)
      : out_(context, zmq::socket_type::push), in_(context, zmq::socket_type::pull) {
    out_.connect(address + "-in");
    in_.connect(address + "-out");
  }

  void TakeTurn(Mode mode, std::vector<double>& times_us) {
    SetMode(mode);
    for (int i = -kUntimed; i < kTurnLength; ++i) {
      std::this_thread::sleep_for(kGap);
      const double time_us = TimeUs([this] { Ask(); });
      if (i >= 0) times_us.push_back(time_us);
    }
  }

 private:
  void Ask() {
    const Tick now = Now();
    out_.send(zmq::str_buffer("orders"), zmq::send_flags::sndmore);
    out_.send(zmq::buffer(&now, sizeof now), zmq::send_flags::sndmore);
    out_.send(zmq::buffer(body_), zmq::send_flags::none);
    for (zmq::message_t frame; !in_.recv(frame) || frame.more();) {
    }
  }

  zmq::socket_t out_;
  zmq::socket_t in_;
  const std::string body_ = std::string(256, 'x');
};

// Whether the target was met.
bool Compare(int samples) {
  const std::string address = "ipc://@dwell-bench-" + std::to_string(getpid());
  zmq::context_t context;
  zmq::socket_t producers(context, zmq::socket_type::pull);
  zmq::socket_t consumers(context, zmq::socket_type::push);
  producers.bind(address + "-in");
  consumers.bind(address + "-out");
  const int turns = (samples + kTurnLength - 1) / kTurnLength;
  const std::uint64_t requests = std::uint64_t{2} * turns * (kTurnLength + kUntimed);
  const std::jthread broker([&] { example::RunBroker(producers, consumers, requests, {}); });

  Client client(context, address);
  std::vector<double> off_us;
  std::vector<double> watch_us;
  for (int turn = 0; turn < turns; ++turn) {
    client.TakeTurn(Mode::kOff, off_us);
    client.TakeTurn(Mode::kWatch, watch_us);
  }
  fmt::print("{} round trips in each mode, {} ms apart. Load average {:.2f}.\n", off_us.size(),
             kGap.count(), LoadAverage());
  bool met = true;
  for (const int percent : {50, 99}) {
    const double off = Quantile(off_us, percent / 100.0);
    const double watch = Quantile(watch_us, percent / 100.0);
    fmt::print("p{}: off {:.1f} us, watch {:.1f} us, ratio {:.3f}\n", percent, off, watch,
               watch / off);
    met &= watch <= kTargetRatio * off;
  }
  fmt::print("target, each ratio at most {}: {}\n", kTargetRatio, met ? "met" : "missed");
  return met;
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) try {
  using namespace dwell::bench;
  const int samples = CountOrExit(argc, argv, "SAMPLES", 20'000);
  StartOrExit();
  return Compare(samples) ? EXIT_SUCCESS : kTargetMissed;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
