// What a host adds to an event once it is open: its type, when it was ready, tags and labels.

#include <charconv>

#include "dwell/event.h"
#include "telemetry/format/text.h"
#include "telemetry/os/real_os.h"
#include "telemetry/record/extras.h"
#include "telemetry/record/run_services.h"
#include "telemetry/record/slots.h"

namespace dwell {
namespace internal {
namespace {

// Calls change(event) with the thread marked busy, if the event is open on this thread.
template <typename Change>
void ChangeEvent(Ticket ticket, const Change& change) {
  if (IsOpen(ticket))
    WhileBusy([&](OpenEvent* /*open*/) { change(static_cast<OpenEvent&>(*ticket.frame)); });
}

template <typename Number>
void AddNumber(Ticket ticket, std::string_view key, Number value) {
  char digits[20];
  AddTag(ticket, key, {digits, std::to_chars(digits, std::end(digits), value).ptr});
}

}  // namespace

void StoreTag(OpenEvent& event, std::string_view key, std::string_view value) noexcept {
  key = format::CutAtCharacter(key, kMaxTagKeyBytes);
  value = format::CutAtCharacter(value, kMaxTagValueBytes);
  const std::size_t count = Peek(event.tag_count);
  SharedTag* tag = std::find_if(event.tags, event.tags + count,
                                [key](const SharedTag& old) { return old.Peek().key() == key; });
  if (tag == std::end(event.tags)) return CountLoss(format::HealthCounter::kTagsDropped);
  tag->Store(TagText::Of(key, value));
  // Pairs with the load in ReadTags.
  if (tag == event.tags + count) event.tag_count.store(count + 1, std::memory_order_release);
}

void AddTag(Ticket ticket, std::string_view key, std::string_view value) noexcept {
  ChangeEvent(ticket, [&](OpenEvent& event) { StoreTag(event, key, value); });
}

void AddNumberTag(Ticket ticket, std::string_view key, std::uint64_t value,
                  bool is_negative) noexcept {
  is_negative ? AddNumber(ticket, key, static_cast<std::int64_t>(value))
              : AddNumber(ticket, key, value);
}

void SetType(Ticket ticket, EventType type) noexcept {
  ChangeEvent(ticket, [type](OpenEvent& event) {
    const SeriesId id =
        FindOrAddSeries(*this_thread.segment, *this_thread.slot, event.id().resource(), type);
    event.series_id.store(id.WithFlow(event.id().flow_plus_one()).word, std::memory_order_relaxed);
    if (!id.series()) event.trigger_at = 0;
  });
}

void SetReadyAt(Ticket ticket, Tick ready_at) noexcept {
  ChangeEvent(ticket, [ready_at](OpenEvent& event) {
    const Tick began_at = event.first_began_at();
    if (ready_at == kNoTick) return;
    if (ready_at > began_at && ready_at > Now())
      return CountLoss(format::HealthCounter::kClockAnomalies);
    // Work that came while the event was running did not wait for it.
    const Tick since = std::min(ready_at, began_at);
    if (event.trigger_at != 0)
      event.trigger_at += since - (event.ready_at != kNoTick ? event.ready_at : began_at);
    event.ready_at = since;
    this_thread.slot->gaps.Withdraw(Peek(event.seq));
  });
}

void EndLabelledCost(OpenCost cost, Site site, CostLabel label) noexcept {
  if (cost.ticket.frame == nullptr) return;
  InInnermost(cost.ticket, [&](Tick now) {
    auto& event = static_cast<OpenEvent&>(*cost.ticket.frame);
    const BucketSlot& slot = event.Slot(cost.bucket);
    const std::optional<Tick> longest =
        slot.count != 0 ? std::optional(slot.max_ticks) : std::nullopt;
    LeaveCost(cost, site, now);
    if (longest == slot.max_ticks) return;

    const std::span<LabelUse> labels = event.more.labels;
    if ((event.extras & kHasLabels) == 0) std::ranges::fill(labels, LabelUse{kNoBucket, 0, {}});
    event.extras |= kHasLabels;
    auto place = std::ranges::find(labels, cost.bucket, &LabelUse::bucket);
    if (place == labels.end()) place = std::ranges::min_element(labels, {}, &LabelUse::ticks);
    if (place->ticks <= slot.max_ticks) *place = {cost.bucket, slot.max_ticks, label};
  });
}

}  // namespace internal

Tick TickFromRealtime(std::chrono::system_clock::time_point stamp) noexcept {
  using namespace internal;
  const std::int64_t stamp_ns = std::chrono::nanoseconds(stamp.time_since_epoch()).count();
  if (stamp_ns <= 0) return kNoTick;
  std::int64_t now_ns = ReadClockNs(CLOCK_REALTIME);
  // Borrowing takes two locked instructions, and only a run on another clock can need it.
  if (!use_cpu_ticks.load(std::memory_order_relaxed)) {
    if (const BorrowedServices run; run) now_ns = run->os().WallNs();
  }
  const Tick age_ticks = ToTicks(std::chrono::nanoseconds(now_ns - stamp_ns));
  const Tick now = Now();
  return age_ticks < now ? now - age_ticks : kNoTick;
}

}  // namespace dwell
