#include "telemetry/record/overrun.h"

#include <charconv>

#include <bit>

#include "telemetry/format/text.h"
#include "telemetry/record/frames.h"
#include "telemetry/record/history.h"
#include "telemetry/record/slots.h"
#include "telemetry/record/waves.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kMaxFileBytes = 240;
constexpr std::size_t kMaxFunctionBytes = 80;

// Fills a capture's section of text, as far as it has room.
class TextSection {
 public:
  TextSection(char* bytes, std::size_t capacity) : bytes_(bytes), capacity_(capacity) {}

  TextRef Add(std::string_view text) {
    text = format::CutAtCharacter(text, capacity_ - size_);
    const TextRef place{size_, static_cast<std::uint16_t>(text.size())};
    std::copy(text.begin(), text.end(), bytes_ + size_);
    size_ += place.size;
    return place;
  }

  std::uint16_t size() const { return size_; }

 private:
  char* const bytes_;
  const std::size_t capacity_;
  std::uint16_t size_ = 0;
};

// Out of line, since its copy of a tag would count against the shim's stack, which has no tags.
[[gnu::noinline]] void WriteTag(const SharedTag& shared, TextSection& text, TagUse& use) {
  const TagText tag = shared.Peek();
  use.key = text.Add(tag.key());
  use.value = text.Add(tag.value());
}

[[gnu::noinline]] void WriteLabel(const EventExtras& more, TextSection& text, BucketUse& use) {
  for (const auto& [bucket, ticks, label] : more.labels) {
    if (bucket != static_cast<std::uint32_t>(use.bucket) || ticks != use.max_ticks) continue;
    char digits[20];
    const std::uint64_t word = label.words[0];
    const char* end =
        label.kind == CostLabel::kSigned
            ? std::to_chars(digits, std::end(digits), static_cast<std::int64_t>(word)).ptr
            : std::to_chars(digits, std::end(digits), word).ptr;
    use.label =
        text.Add(label.kind == CostLabel::kText
                     ? std::string_view(reinterpret_cast<const char*>(label.words),
                                        std::min<std::size_t>(label.size, CostLabel::kMaxBytes))
                     : std::string_view(digits, end - digits));
  }
}

void WriteBucket(std::size_t index, const BucketSlot& slot, ThreadServices& services,
                 TextSection& text, BucketUse& use) {
  use = {};
  use.bucket = BucketAt(index);
  use.count = slot.count;
  use.total_ticks = slot.total_ticks;
  use.max_ticks = slot.max_ticks;
  if (slot.line == kLineOfAnAddress) {
    use.caller = slot.function - 1;  // Within the call.
    return;
  }
  // The end of a long path says more than its start.
  std::string_view file = services.TextAt(slot.file);
  file.remove_prefix(file.size() - std::min(file.size(), kMaxFileBytes));
  use.line = slot.line;
  use.file = text.Add(file);
  use.function =
      text.Add(format::CutAtCharacter(services.TextAt(slot.function), kMaxFunctionBytes));
}

}  // namespace

void CountLostEvent(Segment segment, std::size_t process, ThreadSlot* slot, SeriesId id,
                    std::atomic<std::uint64_t> LossCounts::*count) noexcept {
  Series* series = slot != nullptr ? segment.Find(id.series()) : nullptr;
  LossCounts& losses = series != nullptr
                           ? series->losses
                           : segment.header().processes[process % kMaxProcesses].losses;
  (losses.*count).fetch_add(1);
  if (slot != nullptr) slot->has_losses.store(1);
}

// As Mailboxes::Claim, and counts the capture that it displaces.
static Mailboxes::Claimed ClaimMailbox(Segment segment, Tick cost_ticks) noexcept {
  const Mailboxes::Claimed claimed = segment.header().mailboxes.Claim(cost_ticks);
  if (!claimed.displaced) return claimed;
  const auto& lost = *reinterpret_cast<const CaptureHead*>(claimed.capture);
  if (lost.run_number == segment.header().run_number.load()) {
    const auto index = static_cast<std::size_t>(lost.thread_index);
    CountLostEvent(segment, lost.process, index < kMaxThreads ? segment.Thread(index) : nullptr,
                   lost.event.id, &LossCounts::slow_dropped);
  }
  return claimed;
}

void CaptureSlotless(Segment segment, std::size_t process, int tid, const PastEvent& event,
                     Tick ready_at) noexcept {
  SegmentHeader& header = segment.header();
  if (const Mailboxes::Claimed claimed = ClaimMailbox(segment, event.cost_ticks);
      claimed.capture != nullptr) {
    auto& head = *static_cast<CaptureHead*>(std::memset(claimed.capture, 0, sizeof(CaptureHead)));
    head.process = static_cast<std::uint16_t>(process);
    head.run_number = header.run_number.load();
    head.thread_index = -1;
    head.tid = tid;
    head.event = event;
    head.ready_at = ready_at;
    head.other_ticks = event.cost_ticks;
    head.threshold_ticks = header.settings.ThresholdTicks(event.id);
    header.mailboxes.Publish(claimed, event.cost_ticks);
  } else {
    CountLostEvent(segment, process, nullptr, event.id, &LossCounts::slow_dropped);
  }
  header.doorbell.PostWork();
}

bool Overrun::Capture() noexcept {
  SegmentHeader& header = recorder_.header();
  if (event_.ready_at != kNoTick &&
      recorder_.services_.IsForeignStamp(event_.ready_at, delay_ticks())) {
    recorder_.Count(format::HealthCounter::kClockAnomalies);
    event_.ready_at = kNoTick;
  }
  threshold_ticks_ = header.settings.ThresholdTicks(past_.id);
  const Tick total_ticks = delay_ticks() + past_.cost_ticks;
  const bool slow = total_ticks - std::min(ChargedTicks(event_), total_ticks) > threshold_ticks_;
  const Tick profile_ticks = Peek(header.settings.profile_threshold_ticks);
  const bool profiled = header.settings.resources[past_.id.resource()].mode.load(
                            std::memory_order_relaxed) == Mode::kProfile &&
                        (total_ticks > profile_ticks || profile_ticks == 0);
  if (!slow && !profiled) return false;

  if (slow) {
    Increase(recorder_.slot_.slow_events, 1);
    GetsRecord() ? OfferSlow() : Lose(&LossCounts::slow_folded);
  }
  if (profiled) OfferProfile();
  if (end_.at != kNoTick) recorder_.Adopt(end_, recorder_.ParentOf(event_), event_.depth == 0);
  header.doorbell.PostWork();
  return slow;
}

void Overrun::Lose(std::atomic<std::uint64_t> LossCounts::*count) noexcept {
  CountLostEvent(recorder_.segment_, recorder_.process_, &recorder_.slot_, past_.id, count);
}

// Out of line, like the next, to keep the deepest path within the shim's stack.
[[gnu::noinline]] bool Overrun::GetsRecord() noexcept {
  ThreadSlot& slot = recorder_.slot_;
  only_late_ = IsOnlyLate(delay_ticks(), past_.cost_ticks, threshold_ticks_);
  if (only_late_) return AddToWave(recorder_.segment_, slot, {event_.ready_at, past_});
  const PastEvent run{past_.seq, event_.began_at(), past_.end() - event_.began_at(), past_.id};
  if (!IsHandedIn(event_, past_) && (!event_.was_suspended() || run.cost_ticks > threshold_ticks_))
    slot.waves.culprit = run;
  return true;
}

[[gnu::noinline]] void Overrun::OfferSlow() noexcept {
  const Segment segment = recorder_.segment_;
  ThreadSlot& slot = recorder_.slot_;
  Items items;
  const std::size_t most_bytes = Measure(/*slow=*/true, items);
  if (char* room = slot.slow_ring.Reserve(FindOrAddMemory(segment, slot.slow_ring, Use::kSlowRing),
                                          most_bytes)) {
    ReadEnd();
    return slot.slow_ring.Commit(room, Write(items, room));
  }
  const Mailboxes::Claimed claimed = ClaimMailbox(segment, past_.cost_ticks);
  if (claimed.capture == nullptr) return Lose(&LossCounts::slow_dropped);
  ReadEnd();
  Write(items, claimed.capture);
  segment.header().mailboxes.Publish(claimed, past_.cost_ticks);
}

void Overrun::OfferProfile() noexcept {
  CaptureRing& ring = recorder_.slot_.profile_ring;
  Items items;
  const std::size_t most_bytes = Measure(/*slow=*/false, items);
  char* room =
      ring.Reserve(FindOrAddMemory(recorder_.segment_, ring, Use::kProfileRing), most_bytes);
  if (room == nullptr) return Lose(&LossCounts::profile_dropped);
  ReadEnd();
  ring.Commit(room, Write(items, room));
}

void Overrun::ReadEnd() noexcept {
  if (tried_end_) return;
  tried_end_ = true;
  const std::size_t resource = past_.id.resource();
  if (recorder_.services_.ReadsAtRareEvents() ||
      Peek(recorder_.header().settings.resources[resource].baseline_interval_ticks) !=
          SharedSettings::kNever) {
    recorder_.Read(ThreadServices::Edge::kEnd, resource, delay_ticks() + past_.cost_ticks, end_);
  }
}

std::size_t Overrun::Measure(bool slow, Items& items) const noexcept {
  std::size_t buckets = 0;
  std::size_t text_bytes = 0;
  ForEachUsedBucket(event_, event_.first_used, kNoBucket,
                    [&](std::size_t /*index*/, const BucketSlot& slot) {
                      ++buckets;
                      if (slot.line != kLineOfAnAddress)
                        text_bytes += kMaxFileBytes + kMaxFunctionBytes + CostLabel::kMaxBytes;
                    });
  const std::size_t tags = std::min<std::size_t>(Peek(event_.tag_count), kMaxTags);
  // What this thread knows says nothing of an earlier run.
  const bool knows_thread = !HadLongerRun();
  const std::size_t counters = knows_thread ? recorder_.services_.CounterCount() : 0;
  const RequestBytes* request = slow ? recorder_.services_.RequestOf(past_) : nullptr;
  const std::size_t wanted[] = {buckets,
                                static_cast<std::size_t>(std::popcount(event_.used_counters)),
                                tags,
                                slow && knows_thread ? kRecentEvents : 0,
                                counters,
                                slow ? counters : 0,
                                request != nullptr ? request->used_bytes() : 0,
                                text_bytes + tags * sizeof(TagText)};
  static_assert(std::size(wanted) == CaptureHead::kSectionCount);
  std::size_t bytes = sizeof(CaptureHead);
  for (std::size_t i = 0; i < std::size(wanted); ++i) {
    items[i] =
        static_cast<std::uint16_t>(std::min<std::size_t>(wanted[i], CaptureHead::kMaxItems[i]));
    bytes += items[i] * CaptureHead::kItemBytes[i];
  }
  return (bytes + 7) / 8 * 8;
}

DWELL_INLINE void Overrun::WriteHead(CaptureHead& head) const noexcept {
  const ThreadSlot& slot = recorder_.slot_;
  const OpenEvent* parent = recorder_.ParentOf(event_);
  std::memset(&head, 0, sizeof head);
  head.process = static_cast<std::uint16_t>(recorder_.process_);
  head.run_number = recorder_.header().run_number.load(std::memory_order_relaxed);
  head.scan_round = recorder_.header().scan_round.load();
  head.thread_index = static_cast<std::int32_t>(slot.index);
  head.tid = slot.tid.load(std::memory_order_relaxed);
  head.event = past_;
  if (parent != nullptr) {
    head.parent_seq = Peek(parent->seq);
    head.parent_id = parent->id();
  }
  head.ready_at = event_.ready_at;
  head.gap = slot.gaps.Before(past_.seq);
  head.depth = static_cast<std::uint8_t>(event_.depth);
  head.has_laps = event_.last_lap.load(std::memory_order_relaxed) != kNoBucket ? 1 : 0;
  head.is_handed_in = IsHandedIn(event_, past_) ? 1 : 0;
  head.nested_ticks = event_.nested_ticks;
  head.charged_ticks = ChargedTicks(event_);
  head.other_ticks = past_.end() - event_.cursor;
  head.threshold_ticks = threshold_ticks_;
  if (only_late_) head.lateness = slot.waves.lateness;
  head.readiness = recorder_.services_.ReadinessOfTurn();
  head.earlier = slot.own.previous;
  head.before = event_.kept_for_seq == past_.seq ? event_.kept_baseline : slot.own.baseline;
  head.after = end_;
}

[[gnu::noinline]] void Overrun::WriteExtras(CaptureHead& head) const noexcept {
  const EventExtras& more = event_.more;
  ForEachUsedCounter(event_.extras & kKeyBits,
                     [&](std::size_t type) { head.keys[type] = more.keys[type].bits; });
  if ((event_.extras & kIsStage) != 0) head.stage = more.stage;
  if ((event_.extras & kIsOffStack) != 0) head.declared_at = more.home.return_address;
  if (!event_.was_suspended()) return;

  head.was_left_open = more.earlier.was_left_open ? 1 : 0;
  head.gap = {};
  head.suspensions = {event_.began_at(), past_.end() - event_.began_at(),
                      more.earlier.suspended_ticks, more.earlier.buckets};
  if (!HadLongerRun()) return;
  const EventRun& run = more.earlier.longest;
  head.suspensions.run_begin = run.event.begin;
  head.suspensions.run_ticks = run.event.cost_ticks;
  head.thread_index = run.thread_index;
  head.tid = run.tid;
  head.event.seq = run.event.seq;
  head.parent_seq = head.earlier.at = kNoTick;
  head.before = run.before;
  head.after = run.after;
  if (run.after.at == kNoTick) head.before.at = kNoTick;
}

// It goes by `items`, and never by what it reads back, which another process could have changed.
std::size_t Overrun::Write(const Items& items, char* bytes) const noexcept {
  ThreadServices& services = recorder_.services_;
  auto& head = *reinterpret_cast<CaptureHead*>(bytes);
  WriteHead(head);
  if (event_.extras != 0) WriteExtras(head);
  if (items[CaptureHead::kRecent] != 0) services.WriteThreadName(head.thread_name);
  std::copy(std::begin(items), std::end(items), head.items);
  const auto start = [&](CaptureHead::Section section) {
    char* at = bytes + sizeof head;
    for (unsigned i = 0; i < section; ++i) at += items[i] * CaptureHead::kItemBytes[i];
    return at;
  };
  TextSection text(start(CaptureHead::kText), items[CaptureHead::kText]);

  auto* tags = reinterpret_cast<TagUse*>(start(CaptureHead::kTags));
  for (std::size_t i = 0; i < items[CaptureHead::kTags]; ++i)
    WriteTag(event_.tags[i], text, tags[i]);
  auto* buckets = reinterpret_cast<BucketUse*>(start(CaptureHead::kBuckets));
  std::size_t left = items[CaptureHead::kBuckets];
  ForEachUsedBucket(event_, event_.first_used, kNoBucket,
                    [&](std::size_t index, const BucketSlot& slot) {
                      if (left == 0) return;
                      WriteBucket(index, slot, services, text, buckets[--left]);
                      if ((event_.extras & kHasLabels) != 0)
                        WriteLabel(event_.more, text, buckets[left]);
                    });
  auto* counts = reinterpret_cast<CountUse*>(start(CaptureHead::kCounts));
  std::size_t written = 0;
  ForEachUsedCounter(event_.used_counters, [&](std::size_t index) {
    if (written < items[CaptureHead::kCounts])
      counts[written++] = {static_cast<Counter>(index), event_.counts[index]};
  });
  auto* recent = reinterpret_cast<PastEvent*>(start(CaptureHead::kRecent));
  for (std::size_t i = 0; i < items[CaptureHead::kRecent]; ++i) {
    recent[i] = RecentEvent(recorder_.segment_, recorder_.slot_, i + 1);
  }
  if (items[CaptureHead::kPmu] != 0) {
    services.WriteCounters(event_, event_.kept_for_seq == past_.seq,
                           reinterpret_cast<PmuCount*>(start(CaptureHead::kPmu)));
  }
  if (items[CaptureHead::kRecent] != 0) {
    services.WriteUsual(head.usual, reinterpret_cast<PmuCount*>(start(CaptureHead::kUsualPmu)));
  }
  if (const RequestBytes* request = services.RequestOf(past_))
    std::memcpy(start(CaptureHead::kRequest), request, items[CaptureHead::kRequest]);
  head.items[CaptureHead::kText] = text.size();
  return (start(CaptureHead::kText) - bytes + text.size() + 7) / 8 * 8;
}

}  // namespace dwell::internal
