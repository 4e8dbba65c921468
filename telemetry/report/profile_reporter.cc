#include "telemetry/report/profile_reporter.h"

#include "absl/cleanup/cleanup.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/report/circumstances.h"

namespace dwell::internal {
namespace {

// Large enough that system calls cost little.
constexpr std::uint64_t kLargestBatchBytes = 64 << 10;
// Then slow records get their turn.
constexpr std::size_t kCapturesPerRound = 4096;

}  // namespace

ProfileReporter::ProfileReporter(ReportContext& context)
    : context_(context),
      records_(context.clock, context.state.names, context.setup.counters()),
      batch_bytes_(std::min(
          {kLargestBatchBytes,
           context.setup.options.log.profile_max_bytes / context.setup.options.log.files / 4,
           std::uint64_t{context.state.budget.limit() / 64}})) {
  loaded_.Reserve();
}

ProfileReporter::Receipt::~Receipt() {
  if (process != nullptr) process->Count(format::HealthCounter::kProfileWritten, written);
  for (std::size_t i = written; i < events.size(); ++i)
    losses.Add({process, events[i], {.profile_dropped = 1}});
}

template <typename GoesOn, typename Take>
bool ProfileReporter::Drain(ThreadSlot& slot, const GoesOn& goes_on, const Take& take) {
  CaptureRing& ring = slot.profile_ring;
  if (!ring.empty() && context_.state.processes.IsAwaited(SlotOwner::Process(slot.owner.load())))
    return true;
  const std::span<const char> memory =
      ring.empty() ? std::span<char>() : context_.state.segment.MemoryOf(ring);
  for (std::size_t left = memory.size() / sizeof(CaptureHead); left > 0; --left) {
    const std::span<const char> front = ring.Front(memory);
    if (front.empty()) break;
    if (!goes_on()) return false;
    const bool valid =
        loaded_.Load(front) && loaded_.head().run_number == context_.state.run_number;
    ring.Pop(front);
    if (valid) take();
  }
  return true;
}

void ProfileReporter::DropRest() noexcept {
  const auto count = [this] {
    if (const auto process = context_.state.processes.Find(loaded_.head().process)) {
      context_.losses.Add({process, loaded_.head().event.id, {.profile_dropped = 1}});
    }
  };
  context_.state.segment.ForEachThread([&](std::size_t /*index*/, ThreadSlot& slot) {
    Drain(
        slot, [] { return true; }, count);
  });
}

bool ProfileReporter::Round(bool all) {
  // If memory runs out, the batch is given up whole, so that no half line is written.
  const absl::Cleanup give_up = [this] {
    lines_.clear();
    receipt_ = nullptr;
  };
  const Segment segment = context_.state.segment;
  const std::size_t rings = segment.thread_count();
  std::size_t taken = 0;
  // It stops only between batches.
  const auto goes_on = [&] {
    ++taken;
    return all || !lines_.empty() ||
           (taken < kCapturesPerRound && context_.log.HasRoomIn(LogLane::kProfile));
  };
  for (std::size_t i = 0; i < rings; ++i) {
    const std::size_t index = (first_ring_ + i) % rings;
    ThreadSlot* slot = segment.Thread(index);
    if (slot != nullptr && !Drain(*slot, goes_on, [this] { Add(); })) {
      first_ring_ = index + 1;
      return true;
    }
  }
  Flush();
  return false;
}

void ProfileReporter::Add() {
  const CaptureHead& head = loaded_.head();
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(head.process);
  if (process == nullptr) return;
  try {
    if (receipt_ != nullptr && receipt_->process != process) Flush();
    if (receipt_ == nullptr) {
      receipt_ = std::make_shared<Receipt>(context_.losses);
      receipt_->process = process;
      lines_.reserve(batch_bytes_ + 4096);
    }
    receipt_->events.push_back(head.event.id);
  } catch (const std::bad_alloc&) {
    // The event has left its ring, and is on no receipt yet.
    context_.losses.Add({process, head.event.id, {.profile_dropped = 1}});
    throw;
  }

  const TickRate rate = context_.state.rate;
  const Measurement measurement = Measure(loaded_, no_history_, context_.setup.counters(), rate);
  const DiagnosedEvent event{
      loaded_, measurement,
      Diagnose(loaded_, measurement.cost, CircumstancesOf(loaded_, measurement, context_), rate),
      DelayCauseOf(head.lateness.cause)};
  if (!lines_.empty()) lines_ += '\n';
  format::ProfileRecord record = records_.Profile(receipt_->process->run_identity(), event);
  const std::list<std::string> keys =
      AddKeys(head, context_.state.statistics, context_.state.names, record);
  format::RecordWriter(lines_).Line(record);
  if (lines_.size() >= batch_bytes_) Flush();
}

void ProfileReporter::Flush() {
  if (receipt_ == nullptr) return;
  context_.log.Post({.lane = LogLane::kProfile,
                     .lines = std::exchange(lines_, {}),
                     .when_done = [receipt = std::exchange(receipt_, nullptr)](
                                      std::size_t written) { receipt->written = written; }});
}

}  // namespace dwell::internal
