#include "scheduler_sim/ledger/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "scheduler_sim/ledger/payload.h"
#include "scheduler_sim/workload/mix.h"
#include "telemetry/format/text.h"

namespace dwell::sim {
namespace {

constexpr std::size_t kMaxViolations = 10;

void Note(std::string text, std::vector<std::string>& violations) {
  if (violations.size() < kMaxViolations) violations.push_back(std::move(text));
}

}  // namespace

void Ledger::Tally::Add(std::uint64_t seq) {
  ++count;
  digest = Mix(digest, seq);
  next_seq = std::max(next_seq, seq + 1);
}

Ledger::Ledger(const ResourceSpec& spec)
    : spec_(spec),
      produced_(spec.sources.size()),
      dequeued_(spec.sources.size()),
      routed_(spec.sources.size() * spec.destinations.size()),
      delivered_(routed_.size()),
      latencies_(spec.destinations.size()) {}

void Ledger::Routed(std::size_t source, std::uint64_t seq, DestinationSet destinations) {
  const std::string& name = spec_.sources[source].name;
  if (seq != dequeued_[source].next_seq) {
    Violation(fmt::format("{} gave message {} when {} was next", format::Quoted(name), seq,
                          dequeued_[source].next_seq));
  }
  if (destinations == 0) {
    Violation(fmt::format("{} sent message {} nowhere", format::Quoted(name), seq));
  }
  dequeued_[source].Add(seq);
  for (; destinations != 0; destinations &= destinations - 1) {
    routed_[Pair(source, std::countr_zero(destinations))].Add(seq);
  }
}

void Ledger::Delivered(std::size_t destination, const Message& message) {
  const Header& header = message.header;
  if (header.source >= spec_.sources.size() || !PayloadIsIntact(message)) {
    return Violation(
        fmt::format("{} got a damaged message", format::Quoted(spec_.destinations[destination])));
  }
  Tally& tally = delivered_[Pair(header.source, destination)];
  if (header.seq < tally.next_seq) {
    const std::uint64_t last = tally.next_seq - 1;
    Violation(fmt::format("{}: message {} came {}", PairName(header.source, destination),
                          header.seq,
                          header.seq == last ? "twice" : fmt::format("after message {}", last)));
  }
  tally.Add(header.seq);
  tally.bytes += header.bytes;
}

Delivery Ledger::Audit() const {
  const std::lock_guard lock(mutex_);
  Delivery delivery{.violations = violations_};
  for (const Latencies& each : latencies_) delivery.latencies.Add(each);
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    delivery.produced += produced_[source];
    if (dequeued_[source].count != produced_[source]) {
      Note(fmt::format("{}: {} produced but {} routed", format::Quoted(spec_.sources[source].name),
                       produced_[source], dequeued_[source].count),
           delivery.violations);
    }
    for (std::size_t destination = 0; destination < spec_.destinations.size(); ++destination) {
      const Tally& routed = routed_[Pair(source, destination)];
      const Tally& delivered = delivered_[Pair(source, destination)];
      delivery.routed += routed.count;
      delivery.delivered += delivered.count;
      delivery.delivered_bytes += delivered.bytes;
      if (routed.count != delivered.count) {
        Note(fmt::format("{}: {} routed but {} delivered", PairName(source, destination),
                         routed.count, delivered.count),
             delivery.violations);
      } else if (routed.digest != delivered.digest) {
        Note(PairName(source, destination) + ": what was delivered is not what was routed",
             delivery.violations);
      }
    }
  }
  return delivery;
}

std::size_t Ledger::Pair(std::size_t source, std::size_t destination) const {
  return source * spec_.destinations.size() + destination;
}

std::string Ledger::PairName(std::size_t source, std::size_t destination) const {
  return fmt::format("{} to {}", format::Quoted(spec_.sources[source].name),
                     format::Quoted(spec_.destinations[destination]));
}

void Ledger::Violation(std::string text) {
  const std::lock_guard lock(mutex_);
  Note(std::move(text), violations_);
}

}  // namespace dwell::sim
