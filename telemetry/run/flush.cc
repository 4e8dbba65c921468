// The public calls that ask the reporter for something. They take no lock and allocate nothing, so
// that a signal handler can make them.

#include "dwell/dwell.h"
#include "telemetry/os/real_os.h"
#include "telemetry/record/notes.h"
#include "telemetry/record/this_thread.h"

namespace dwell {
namespace {

using namespace internal;

// Null unless this very process is running dwell. The child of a bare clone has run no fork
// handler, and still shares its parent's recorder file.
SegmentHeader* RunningHeader() {
  if (!IsRunning()) return nullptr;
  SegmentHeader& header = attachment.segment.load()->header();
  return !header.file.exists() || header.file.pid == getpid() ? &header : nullptr;
}

// It goes through the scanner, which first reads the threads whose events have just ended.
std::uint32_t AskForFlush(SegmentHeader& header) {
  const std::uint32_t number = header.flushes.asked.fetch_add(1) + 1;
  header.doorbell.PostWork();
  header.doorbell.wakeup.Notify();
  return number;
}

bool WaitForFlush(FlushRequests& flushes, std::uint32_t number, std::int64_t wait_ns) {
  const std::int64_t began_ns = ReadClockNs(CLOCK_MONOTONIC);
  for (;;) {
    const std::uint32_t done = flushes.done.load();
    if (static_cast<std::int32_t>(done - number) >= 0) return true;
    const std::int64_t waited_ns = ReadClockNs(CLOCK_MONOTONIC) - began_ns;
    if (waited_ns >= wait_ns) return false;
    const std::int64_t left_ns = wait_ns - waited_ns;
    const timespec limit{left_ns / 1'000'000'000, left_ns % 1'000'000'000};
    syscall(SYS_futex, &flushes.done, FUTEX_WAIT_PRIVATE, done, &limit);
  }
}

}  // namespace

bool Flush() noexcept {
  const KeepErrno keep_errno;
  SegmentHeader* header = RunningHeader();
  if (header == nullptr) return false;
  const std::uint32_t number = AskForFlush(*header);
  if (header->flushes.needs_poll.get()) Poll();
  return WaitForFlush(header->flushes, number, header->flushes.deadline_ns.get());
}

bool FlushFromSignal(std::string_view text, std::chrono::nanoseconds wait) noexcept {
  const KeepErrno keep_errno;
  SegmentHeader* header = RunningHeader();
  if (header == nullptr) return false;
  if (!text.empty()) PostNote(Note::Kind::kLastMark, text);
  return WaitForFlush(header->flushes, AskForFlush(*header), wait.count());
}

void Dump(std::string_view reason) noexcept {
  if (RunningHeader() != nullptr) PostNote(Note::Kind::kDumpRequest, reason);
}

}  // namespace dwell
