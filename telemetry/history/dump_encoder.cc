#include "telemetry/history/dump_encoder.h"

#include <list>
#include <map>

#include "telemetry/format/dump_coding.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/history/history_reader.h"
#include "telemetry/report/thread_names.h"

namespace dwell::internal {
namespace {

std::string_view StateOf(const HistoryEvent& event) {
  using format::DumpedType;
  if (event.is_open) return DumpedType::kOpen;
  if ((event.flags & HistoryEntry::kHandedIn) != 0) return DumpedType::kHandedIn;
  if ((event.flags & HistoryEntry::kEndUnknown) != 0) return DumpedType::kLeftOpen;
  return (event.flags & HistoryEntry::kOneRun) != 0 ? DumpedType::kOneRun : "";
}

// One attempt at a dump.
class DumpEncoder {
 public:
  DumpEncoder(const DumpSource& source, Tick since, Tick now, std::size_t most_bytes)
      : source_(source), since_(since), now_(now), most_bytes_(most_bytes), from_(since) {
    source.segment.ForEachThread([this](std::size_t index, ThreadSlot& slot) {
      if (auto process = source_.processes.Find(SlotOwner::Process(slot.owner.load())))
        AddSlot(index, slot, processes_.emplace_back(std::move(process)));
    });
    for (const Note& mark : source.marks) {
      if (mark.at >= since) head_.marks.push_back({source.clock.MonotonicUs(mark.at), mark.text()});
    }
  }

  Tick from() const { return from_; }
  Tick oldest_end() const { return oldest_end_; }

  std::string Bytes(format::DumpRecord& record) {
    record.time = source_.clock.Utc(now_);
    record.start = source_.clock.Utc(from_);
    record.from_us = source_.clock.MonotonicUs(from_);
    record.to_us = source_.clock.MonotonicUs(now_);
    record.count = head_.count;
    static_cast<format::DumpRecord&>(head_) = record;
    return format::LineOf(head_) + '\n' + events_;
  }

 private:
  // Several threads may have had the slot, one after the other.
  void AddSlot(std::size_t index, const ThreadSlot& slot,
               const std::shared_ptr<WatchedProcess>& process) {
    const std::size_t first = head_.threads.size();
    format::EventCoder coder;
    const auto begin_thread = [&](int tid) {
      const format::RunIdentity run = process->run_identity();
      head_.threads.push_back({{static_cast<std::int64_t>(index), tid, run.pid,
                                texts_.emplace_back(NameOfThread(*process, tid))},
                               run.run});
      coder = {};
    };
    if (const int tid = slot.tid.load(); tid > 0) begin_thread(tid);
    const Tick from =
        ReadHistory(source_.segment, index, source_.segment.header().description.number.load(),
                    since_, now_, [&](const HistoryEvent& event) {
                      if (event.begin > now_) return;
                      oldest_end_ = std::min(oldest_end_, event.end());
                      if (events_.size() > most_bytes_) return;
                      if (head_.threads.size() == first || head_.threads.back().tid != event.tid)
                        begin_thread(event.tid);
                      coder.Encode(Pack(event), events_);
                      ++head_.threads.back().count;
                      ++head_.count;
                    });
    from_ = std::max(from_, from);
    for (format::DumpedThread& thread : std::span(head_.threads).subspan(first))
      thread.from_us = source_.clock.MonotonicUs(from);
  }

  // Its end is rounded like its begin, so that nested events stay within their parents.
  format::PackedEvent Pack(const HistoryEvent& event) {
    const RecordClock& clock = source_.clock;
    const auto between = [](std::int64_t from_ns, std::int64_t to_ns) {
      return static_cast<std::uint64_t>(std::max(from_ns, to_ns) - from_ns);
    };
    const std::int64_t begin_ns = clock.MonotonicNs(event.begin);
    format::PackedEvent packed{event.seq, TypeOf(event), begin_ns,
                               between(begin_ns, clock.MonotonicNs(event.end()))};
    if (event.ready_at != kNoTick)
      packed.delay_ns = between(clock.MonotonicNs(event.ready_at), begin_ns);
    return packed;
  }

  std::uint64_t TypeOf(const HistoryEvent& event) {
    const std::uint64_t key = (event.id.word >> 32 | event.flags) << 1 | (event.is_open ? 1U : 0U);
    const auto [type, is_new] = types_.try_emplace(key, head_.types.size());
    if (is_new) {
      const Names& names = source_.names;
      const unsigned flow = event.id.flow_plus_one();
      head_.types.push_back(
          {event.id.resource(), names.OfResource(event.id.resource()), names.Of(event.id.type()),
           flow != 0 ? names.Of(static_cast<FlowType>(flow - 1)) : "", StateOf(event)});
    }
    return type->second;
  }

  const DumpSource& source_;
  const Tick since_;
  const Tick now_;
  const std::size_t most_bytes_;
  Tick from_;
  Tick oldest_end_ = now_;
  format::DumpHead head_;
  std::string events_;
  std::map<std::uint64_t, std::uint64_t> types_;
  // `head_` refers to these.
  std::list<std::string> texts_;
  std::list<std::shared_ptr<WatchedProcess>> processes_;
};

}  // namespace

EncodedDump EncodeDump(const DumpSource& source, Tick since, Tick now, std::size_t most_bytes,
                       format::DumpRecord& record) {
  since = std::min(std::max(since, source.segment.header().description.began_at), now);
  // Events come in bursts, so the start of a dump that is too large is found by bisection.
  constexpr int kMostAttempts = 24;
  Tick fits_from = now;
  Tick too_early = since;
  for (int attempt = 1;; ++attempt) {
    const bool is_last = attempt == kMostAttempts;
    DumpEncoder encoder(source, is_last ? fits_from : since, now, is_last ? SIZE_MAX : most_bytes);
    std::string bytes = encoder.Bytes(record);
    const bool fits = bytes.size() <= most_bytes;
    if (is_last || (fits && (attempt == 1 || bytes.size() >= most_bytes / 2)))
      return {std::move(bytes), encoder.from()};
    if (fits) {
      fits_from = since;
    } else {
      too_early = std::clamp(encoder.oldest_end(), since, fits_from);
    }
    since = too_early + (fits_from - too_early) / 2;
  }
}

}  // namespace dwell::internal
