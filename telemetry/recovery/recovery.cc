#include "telemetry/recovery/recovery.h"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "telemetry/format/record_writer.h"
#include "telemetry/history/dump_encoder.h"
#include "telemetry/history/history_reader.h"
#include "telemetry/history/meanwhile.h"
#include "telemetry/report/exit_record.h"
#include "telemetry/report/flow_records.h"
#include "telemetry/report/run_records.h"
#include "telemetry/report/thread_names.h"
#include "telemetry/stats/series_reader.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kMostSlowRecords = 256;
constexpr std::size_t kStatisticsBytes = 256 << 20;

// Whatever /proc says now is about some other process.
class OsWithoutProc final : public Os {
 public:
  std::optional<std::string> ReadFile(const std::string& /*path*/) override { return std::nullopt; }
};

std::string TextIn(std::span<const char> field) {
  return {field.data(), strnlen(field.data(), field.size())};
}

class Recovery {
 public:
  explicit Recovery(Segment segment)
      : segment_(segment),
        description_(segment.header().description),
        rate_{description_.ticks_per_second},
        clock_(os_, rate_, description_.anchor()),
        names_(segment.header().names),
        processes_(segment),
        process_(processes_.Add(0,
                                {TextIn(description_.host), TextIn(description_.program),
                                 description_.pid, description_.run},
                                std::make_unique<Target>(os_, budget_))),
        run_(process_->run_identity()),
        lifetime_(segment, names_, processes_, budget_, rate_),
        counters_(*CounterSetup::Make({.enabled = false}, pmu::Kernel::Real())),
        records_(clock_, names_, counters_) {}

  LastMoments Run(const RecoveryOptions& options) {
    if (options.name_dump) found_.dump_name = options.name_dump(run_.run);
    FindLastSignOfLife();
    AddHeader();
    AddMarks();
    Collect(lifetime_, /*from_start=*/true);
    AddSlowEvents();
    AddLosses();
    AddSummaries();
    AddDump(options.most_dump_bytes);
    AddExit();
    return std::move(found_);
  }

 private:
  template <typename Record>
  void Add(const Record& record) {
    found_.lines.push_back(format::LineOf(record));
  }

  // The scanner's last round, or whatever a thread did after it.
  void FindLastSignOfLife() {
    const auto saw = [this](Tick time) { last_seen_ = std::max(last_seen_, time); };
    saw(description_.began_at);
    saw(segment_.header().coarse_clock.now.load());
    segment_.header().notes.ForEachLeft([&](const Note& note, bool /*logged*/) { saw(note.at); });
    segment_.ForEachThread([&](std::size_t index, ThreadSlot& /*slot*/) {
      ReadHistory(segment_, index, description_.number.load(), last_seen_, kNoTick,
                  [&](const HistoryEvent& event) {
                    if (event.is_work()) saw(event.end());
                  });
    });
  }

  void AddHeader() {
    format::HeaderRecord record;
    clock_.Stamp(record, run_, last_seen_);
    const std::string source = TextIn(description_.clock_source);
    record.program = process_->identity().program;
    record.continues = true;
    record.dwell_version = DWELL_VERSION;
    record.monotonic_us = clock_.MonotonicUs(last_seen_);
    record.clock = {source, static_cast<std::uint64_t>(std::llround(rate_.per_second))};
    found_.header = format::LineOf(record);
  }

  void AddMarks() {
    segment_.header().notes.ForEachLeft([this](const Note& note, bool is_logged) {
      if (note.kind > Note::Kind::kLastMark) return;
      marks_.push_back(note);
      if (!is_logged) found_.lines.push_back(NoteLine(clock_, run_, note));
    });
  }

  void Collect(Statistics& statistics, bool from_start) {
    segment_.ForEachThread([&](std::size_t /*index*/, ThreadSlot& slot) {
      segment_.ForEachSeries(slot, [&](Series& series) { Rewind(segment_, series, from_start); });
    });
    statistics.CollectFromDead(0);
  }

  // By the thread's index and the event's number, since one may be in two places.
  std::map<std::pair<int, std::uint64_t>, Capture> FindCaptures() {
    std::map<std::pair<int, std::uint64_t>, Capture> captures;
    const auto take = [&](std::span<const char> bytes) {
      Capture capture;
      if (capture.Load(bytes) && capture.head().run_number == description_.number.load())
        captures.emplace(std::pair(capture.head().thread_index, capture.head().event.seq), capture);
      return true;
    };
    if (const UnwrittenCaptures* boxes = segment_.Find(description_.unwritten)) {
      for (std::size_t box = 0; box < UnwrittenCaptures::kCount; ++box) {
        if (boxes->tickets[box].load() != 0) take(boxes->captures[box]);
      }
    }
    for (std::size_t box = 0; box < Mailboxes::kCount; ++box)
      segment_.header().mailboxes.Open(box, take);
    segment_.ForEachThread([&](std::size_t /*index*/, ThreadSlot& slot) {
      const std::span<const char> memory = segment_.MemoryOf(slot.slow_ring);
      for (std::size_t left = memory.size() / sizeof(CaptureHead); left > 0; --left) {
        const std::span<const char> front = slot.slow_ring.Front(memory);
        if (front.empty()) break;
        take(front);
        slot.slow_ring.Pop(front);
      }
    });
    return captures;
  }

  void AddSlowEvents() {
    std::multimap<Tick, Capture, std::greater<>> by_cost;
    for (auto& [key, capture] : FindCaptures())
      by_cost.emplace(capture.head().event.cost_ticks, std::move(capture));
    std::size_t count = 0;
    for (const auto& [cost, capture] : by_cost) {
      ++count <= kMostSlowRecords ? AddSlowEvent(capture)
                                  : void(++LossOf(capture.head().event.id).suppressed);
    }
  }

  // The thread's own readings give a verdict. What the observer had gathered died with it.
  void AddSlowEvent(const Capture& capture) {
    const CaptureHead& head = capture.head();
    const Measurement measurement = Measure(capture, {}, counters_, rate_);
    SlowEvent slow{{capture, measurement, Diagnose(capture, measurement.cost, {}, rate_)}};
    slow.delay_cause = DelayCauseOf(head.lateness.cause);
    slow.typical = lifetime_.ReadLifetime(0, head.event.id);
    slow.blames.resize(slow.diagnosis.causes.size());
    const std::string why = Sentence(slow, names_, rate_);
    const std::string thread_name = NameOfThread(*process_, head.tid, TextIn(head.thread_name));

    format::SlowRecord record = records_.Slow(run_, slow);
    const std::list<std::string> keys = AddKeys(head, lifetime_, names_, record);
    const std::list<std::string> other_threads =
        AddMeanwhile(head, segment_, processes_, records_, last_seen_, record);
    record.thread_name = thread_name;
    record.why = why;
    record.dump = found_.dump_name;
    record.is_recovered = true;
    record.gathered.stacks_missing = format::kProcessEnded;
    Add(record);
  }

  format::LossRecord& LossOf(SeriesId id) {
    format::LossRecord& loss = losses_[{id.resource(), id.type()}];
    clock_.Stamp(loss, run_, last_seen_);
    loss.resource = id.resource();
    loss.resource_name = names_.OfResource(id.resource());
    loss.event = names_.Of(id.type());
    return loss;
  }

  void AddLosses() {
    segment_.ForEachThread([this](std::size_t /*index*/, ThreadSlot& slot) {
      segment_.ForEachSeries(slot, [this](const Series& series) {
        const LossCounts& counts = series.losses;
        if ((counts.slow_folded.load() | counts.slow_dropped.load()) == 0) return;
        LossOf(series.id).suppressed += counts.slow_folded.load();
        LossOf(series.id).dropped += counts.slow_dropped.load();
      });
    });
    for (const auto& [key, loss] : losses_) Add(loss);
  }

  // Each interval runs from the last summary that the log got.
  void AddSummaries() {
    const std::vector<Statistics::Summary> lifetimes = lifetime_.TakeSummaries(0, /*last=*/true);
    const std::vector<FlowStats> flow_lifetimes = lifetime_.ReadFlows(Period::kLifetime);
    Statistics latest(segment_, names_, processes_, budget_, rate_);
    Collect(latest, /*from_start=*/false);
    const Tick from = std::min(description_.summarised_at, last_seen_);

    const std::vector<EventStats> intervals = latest.Read(std::nullopt, Period::kLifetime);
    for (const Statistics::Summary& whole : lifetimes) {
      const auto interval = std::ranges::find_if(intervals, [&whole](const EventStats& each) {
        return each.resource == whole.lifetime.resource && each.event == whole.lifetime.event;
      });
      Add(SummaryOf(clock_, run_,
                    {whole.lifetime, interval != intervals.end() ? *interval : EventStats()}, from,
                    last_seen_));
    }
    for (const FlowStats& interval : latest.ReadFlows(Period::kLifetime)) {
      const auto whole = std::ranges::find(flow_lifetimes, interval.flow, &FlowStats::flow);
      if (whole != flow_lifetimes.end())
        Add(SummaryOf(clock_, run_, *whole, interval, from, last_seen_));
    }
  }

  void AddDump(std::size_t most_bytes) {
    format::DumpRecord record;
    clock_.Stamp(record, run_, last_seen_);
    record.file = found_.dump_name;
    record.trigger = format::DumpRecord::kForExit;
    found_.dump = EncodeDump({segment_, names_, processes_, clock_, marks_}, kNoTick, last_seen_,
                             most_bytes, record)
                      .bytes;
    Add(record);
  }

  // As the scanner does, it blames a thread's innermost event that is past its threshold.
  void AddStuck(const UnfinishedEvent& event) {
    format::StuckRecord record = records_.Stuck(run_, event);
    for (const TagText& tag : event.tags) record.tags.emplace_back(tag.key(), tag.value());
    const std::string why = Sentence(event, {}, names_, rate_);
    record.why = why;
    record.dump = found_.dump_name;
    record.gathered.stacks_missing = format::kProcessEnded;
    Add(record);
  }

  void AddExit() {
    std::vector<UnfinishedEvent> open;
    segment_.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
      std::optional<std::size_t> overdue;
      ForEachRunningEvent(segment_, index, slot, last_seen_,
                          [&](std::size_t /*depth*/, const RunningEvent& event) {
                            if (event.own_age_ticks > event.threshold_ticks) overdue = open.size();
                            open.push_back({event, OpenTags(slot, event)});
                          });
      if (overdue) AddStuck(open[*overdue]);
    });

    format::ExitRecord record;
    clock_.Stamp(record, run_, last_seen_);
    record.program = process_->identity().program;
    record.how = "unknown";
    record.is_recovered = true;
    const std::string why =
        "ended without stopping dwell" + AddOpenEvents(open, names_, clock_, record);
    record.why = why;
    record.dump = found_.dump_name;
    Add(record);
    found_.sentence = fmt::format("{} (pid {}) {}", record.program, record.pid, why);
  }

  // With its keys, which nobody can be changing now.
  std::vector<TagText> OpenTags(ThreadSlot& slot, const RunningEvent& event) {
    std::vector<TagText> tags = ReadTags(segment_, event);
    const OpenEvent& frame = *segment_.FrameOf(slot, event.depth);
    for (std::size_t type = 0; type < kMaxKeyTypes; ++type) {
      const std::string name =
          (frame.extras >> type & 1) != 0 ? lifetime_.NameOf(frame.more.keys[type]) : "";
      const std::string_view key = names_.Of(static_cast<KeyType>(type));
      if (!name.empty() && std::ranges::find(tags, key, &TagText::key) == tags.end())
        tags.push_back(TagText::Of(key, name));
    }
    return tags;
  }

  const Segment segment_;
  const RunDescription& description_;
  const TickRate rate_;
  OsWithoutProc os_;
  MemoryBudget budget_{kStatisticsBytes};
  const RecordClock clock_;
  const Names names_;
  Processes processes_;
  const std::shared_ptr<WatchedProcess> process_;
  const format::RunIdentity run_;
  Statistics lifetime_;
  const CounterSetup counters_;
  const EventRecords records_;
  Tick last_seen_ = kNoTick;
  std::vector<Note> marks_;
  std::map<std::pair<int, EventType>, format::LossRecord> losses_;
  LastMoments found_;
};

bool IsPlausible(const RunDescription& description) {
  constexpr std::int64_t kCenturyNs = std::int64_t{100} * 365 * 86'400 * 1'000'000'000;
  const ClockAnchor& anchor = description.anchor();
  return description.ticks_per_second >= 1e3 && description.ticks_per_second <= 1e13 &&
         description.pid >= 0 && anchor.monotonic_ns >= 0 && anchor.monotonic_ns < kCenturyNs / 2 &&
         anchor.wall_offset_ns > -kCenturyNs && anchor.wall_offset_ns < kCenturyNs / 2 * 3;
}

}  // namespace

bool StartsAsSegment(std::span<const char> bytes) {
  constexpr std::uint64_t kMagic = SegmentHeader::kMagic;
  return bytes.size() >= Segment::kZeroBytes + sizeof kMagic &&
         std::memcmp(&bytes[Segment::kZeroBytes], &kMagic, sizeof kMagic) == 0;
}

absl::StatusOr<LastMoments> Recover(std::span<char> bytes, const RecoveryOptions& options) {
  if (!StartsAsSegment(bytes)) return absl::InvalidArgumentError("it is not a recorder's file");
  std::uint32_t version = 0;
  const std::span<const char> after_magic = bytes.subspan(Segment::kZeroBytes + 8);
  std::memcpy(&version, after_magic.data(), std::min(after_magic.size(), sizeof version));
  if (version != 0 && version != SegmentHeader::kVersion) {
    return absl::FailedPreconditionError(
        fmt::format("its layout has version {}, and this dwell reads {}; use the `dwell recover` "
                    "of the release that wrote it",
                    version, SegmentHeader::kVersion));
  }
  if (version != 0 && bytes.size() <= Segment::kFirstFreeByte)
    return absl::DataLossError(fmt::format("it is cut short, at {} bytes", bytes.size()));
  if (version == 0) return absl::NotFoundError("its process died before it began to record");

  const Segment segment(bytes.data(), std::min(bytes.size(), Segment::kLargestBytes));
  const SegmentHeader& header = segment.header();
  if (header.description.number.load() == 0)
    return absl::NotFoundError("it holds no run that was cut short");
  if (!IsPlausible(header.description))
    return absl::DataLossError("it is damaged: its clock cannot be right");

  LastMoments found = std::make_unique<Recovery>(segment)->Run(options);
  if (header.used.load() > bytes.size()) {
    found.warnings.push_back(fmt::format(
        "it holds only {} of {} KiB, since it {}; threads and statistics may be missing",
        bytes.size() >> 10, header.used.load() >> 10,
        header.file.has_overflowed() ? "could not grow" : "is cut short"));
  }
  return found;
}

}  // namespace dwell::internal
