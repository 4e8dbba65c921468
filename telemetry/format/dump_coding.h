// Packs one thread's events, the latest first, into about 9 bytes each.
//
// An event is four or five LEB128 numbers. Those that can be negative are zigzag-coded.
//
//   2 * type + (1 if its number is not one less than the previous event's)
//   if so, its number less the previous event's    (signed)
//   the previous event's begin less its own end    (signed, in ns)
//   its cost                                       (in ns)
//   its delay plus 1, or 0 if that is unknown      (in ns)
//
// Before a thread's first, the previous event's number and begin count as 0.

#ifndef DWELL_TELEMETRY_FORMAT_DUMP_CODING_H_
#define DWELL_TELEMETRY_FORMAT_DUMP_CODING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dwell::format {

struct PackedEvent {
  bool operator==(const PackedEvent&) const = default;

  std::uint64_t seq = 0;
  std::uint64_t type = 0;     // An index into DumpHead::types.
  std::int64_t begin_ns = 0;  // On the monotonic clock.
  std::uint64_t cost_ns = 0;
  std::optional<std::uint64_t> delay_ns;
};

// The arithmetic wraps, so that any bytes give some event and none overflows.
class EventCoder {
 public:
  void Encode(const PackedEvent& event, std::string& out) {
    const bool skips = event.seq != seq_ - 1;
    const auto begin_ns = static_cast<std::uint64_t>(event.begin_ns);
    Put(2 * event.type + (skips ? 1 : 0), out);
    if (skips) Put(Zigzag(event.seq - seq_), out);
    Put(Zigzag(begin_ns_ - begin_ns - event.cost_ns), out);
    Put(event.cost_ns, out);
    Put(event.delay_ns ? *event.delay_ns + 1 : 0, out);
    seq_ = event.seq;
    begin_ns_ = begin_ns;
  }

  // Takes one event off the front of `bytes`. Empty if they end within it.
  std::optional<PackedEvent> Decode(std::string_view& bytes) {
    bool is_whole = true;
    const auto take = [&] {
      std::uint64_t value = 0;
      for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
        const auto byte = static_cast<std::uint8_t>(bytes.front());
        bytes.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) return value;
      }
      is_whole = false;
      return value;
    };
    const std::uint64_t lead = take();
    seq_ = lead % 2 == 1 ? seq_ + Unzigzag(take()) : seq_ - 1;
    const std::uint64_t gap_ns = Unzigzag(take());
    const std::uint64_t cost_ns = take();
    const std::uint64_t delay = take();
    begin_ns_ -= gap_ns + cost_ns;
    if (!is_whole) return std::nullopt;
    return PackedEvent{seq_, lead / 2, static_cast<std::int64_t>(begin_ns_), cost_ns,
                       delay != 0 ? std::optional(delay - 1) : std::nullopt};
  }

 private:
  static std::uint64_t Zigzag(std::uint64_t value) { return value << 1 ^ (0 - (value >> 63)); }
  static std::uint64_t Unzigzag(std::uint64_t value) { return value >> 1 ^ (0 - value % 2); }

  static void Put(std::uint64_t value, std::string& out) {
    for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
    out.push_back(static_cast<char>(value));
  }

  std::uint64_t seq_ = 0;
  std::uint64_t begin_ns_ = 0;
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_DUMP_CODING_H_
