#include "telemetry/run/host_segments.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "telemetry/record/this_thread.h"
#include "telemetry/recovery/restart.h"
#include "telemetry/state/run_state.h"

namespace dwell::internal {
namespace {

void ReplaceWithZeros(char* start, std::size_t bytes) {
  [[maybe_unused]] const void* mapped =
      mmap(start, bytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}

// A removed file's pages stay for as long as it is mapped, so most are given back: the history, and
// all that was never used. They are replaced first, since an event that is still open may write to
// them, and that would raise SIGBUS on a full tmpfs.
void Retire(Segment segment) {
  SegmentHeader& header = segment.header();
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto give_back = [&](std::size_t from, std::size_t to, bool may_be_written) {
    from = (from + page - 1) / page * page;
    to = std::min<std::size_t>(to, header.file.size()) / page * page;
    if (from >= to) return;
    char* start = segment.base() + from;
    void* old = may_be_written ? mremap(start, 0, to - from, MREMAP_MAYMOVE) : start;
    if (old == MAP_FAILED) return;
    if (may_be_written) ReplaceWithZeros(start, to - from);
    madvise(old, to - from, MADV_REMOVE);
    if (may_be_written) munmap(old, to - from);
  };
  const HistoryPool& pool = header.history;
  give_back(pool.chunks, pool.chunks + pool.count * HistoryChunk::kBytes, /*may_be_written=*/true);
  give_back(header.used.exchange(static_cast<std::uint32_t>(segment.size())), segment.size(),
            /*may_be_written=*/false);
}

}  // namespace

Segment HostSegments::MakeInFile(RunSetup& setup, std::size_t bytes, std::size_t history_bytes) {
  file_ = TakeOverRecorderFile(setup);
  if (!file_) return {};
  const std::size_t first_bytes =
      Segment::kFirstFreeByte + history_bytes + sizeof(UnwrittenCaptures);
  const Segment segment = Segment::ReserveInFile(bytes, file_->fd(), first_bytes);
  if (segment) return segment;
  setup.notices.push_back(InMemoryNotice(setup, errno == ENOSPC
                                                    ? "its file system has no room for it"
                                                    : std::generic_category().message(errno)));
  std::exchange(file_, std::nullopt)->Remove();
  return {};
}

absl::StatusOr<Segment> HostSegments::BeginRun(RunSetup& setup) {
  const MemoryShares shares(setup.options.limits.memory_bytes);
  const std::size_t history_bytes = shares.HistoryBytes(setup.options.recorder.bytes);
  auto entry = std::make_unique<Entry>(Entry{{}, latest_.load()});
  if (!setup.options.recorder.path.empty())
    entry->segment = MakeInFile(setup, shares.segment_bytes, history_bytes);
  if (!entry->segment && shares.segment_bytes <= reusable_bytes_ && history_bytes == history_bytes_)
    return entry->earlier->segment;

  if (!entry->segment) entry->segment = Segment::Reserve(shares.segment_bytes);
  const Segment segment = entry->segment;
  if (!segment) return absl::ResourceExhaustedError("cannot map memory for the recording threads");
  segment.MakeHistoryPool(history_bytes);
  // In a small segment, threads need the room more.
  if (segment.is_in_file() && segment.BytesLeftFor(Use::kThread) > 8 * sizeof(UnwrittenCaptures))
    segment.header().description.unwritten = segment.Allocate<UnwrittenCaptures>(Use::kThread);
  reusable_bytes_ = segment.is_in_file() ? 0 : shares.segment_bytes;
  history_bytes_ = history_bytes;

  latest_.store(entry.get());
  if (const Segment* earlier = attachment.segment.exchange(&entry.release()->segment)) {
    earlier->AskThreadsToCheck();
    if (earlier->is_in_file()) Retire(*earlier);
  }
  return segment;
}

void HostSegments::EndRun(bool is_reusable) {
  if (!is_reusable) reusable_bytes_ = 0;
  if (!file_) return;
  // A host that has dropped its privileges may be unable to remove the file.
  if (const Entry* latest = latest_.load()) latest->segment.header().description.number.store(0);
  std::exchange(file_, std::nullopt)->Remove();
}

void HostSegments::UnshareInChild() const noexcept {
  for (const Entry* entry = latest_.load(); entry != nullptr; entry = entry->earlier) {
    if (entry->segment.is_in_file())
      ReplaceWithZeros(entry->segment.base(), entry->segment.header().file.size());
  }
}

}  // namespace dwell::internal
