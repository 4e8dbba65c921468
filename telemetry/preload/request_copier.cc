#include "telemetry/preload/request_copier.h"

#include <cstring>

#include "telemetry/preload/descriptor_kinds.h"
#include "telemetry/preload/process.h"

namespace dwell::preload {

using internal::RequestBytes;

RequestBytes& RequestCopier::MakeRoom(std::uint64_t seq, Tick now) noexcept {
  const bool has_longest = buffers_->both[latest_ ^ 1].seq == seq;
  if (latest().seq == seq && (!has_longest || now - served_since_ > longest_ticks_)) {
    longest_ticks_ = now - served_since_;
    buffers_->latest.set(latest_ ^= 1);
  }
  return latest();
}

// A request begins where the last was answered, unless a large read may have left more behind.
void RequestCopier::NoteRead(internal::ThreadSlot& slot, int fd, const ReadBytes& read,
                             bool was_full, Tick now) noexcept {
  constexpr std::size_t kLargeRead = 512;
  if (DWELL_UNLIKELY(buffers_ == nullptr)) {
    const internal::Segment& segment = attachment.segment;
    if (!slot.loop.buffers.Peek())
      slot.loop.buffers.Publish(segment.Allocate<internal::RequestBuffers>(internal::Use::kThread));
    if ((buffers_ = segment.Find(slot.loop.buffers.Peek())) == nullptr) return;
    buffers_->latest.set(latest_);
  }
  const bool is_within =
      HasTrait(fd, DescriptorTrait::kUnanswered) || HasTrait(fd, DescriptorTrait::kHasMore);
  SetTrait(fd, DescriptorTrait::kUnanswered, !HasTrait(fd, DescriptorTrait::kDatagrams));
  SetTrait(fd, DescriptorTrait::kHasMore, was_full && read.size >= kLargeRead);

  const std::uint64_t seq = internal::Peek(slot.outermost.seq);
  const bool asked_for_one = was_full && read.size == 1;
  const bool goes_on = is_within && fd == latest_fd_ && !(asked_for_one && last_read_size_ > 1);
  RequestBytes& request = goes_on ? latest() : MakeRoom(seq, now);
  if (!goes_on) {
    request.fd = latest_fd_ = fd;
    request.length = request.kept = 0;
    request.start = !is_within      ? RequestBytes::kSeen
                    : asked_for_one ? RequestBytes::kOneByte
                                    : RequestBytes::kNotSeen;
  }
  if (!goes_on || request.seq != seq) {
    request.seq = seq;
    request.turn_from = request.length;
    served_since_ = now;
  }
  // Another process can write these, so each is read once.
  const std::size_t kept = std::min<std::size_t>(request.kept, RequestBytes::kRoom);
  if (request.start != RequestBytes::kNotSeen && kept == request.length) {
    const std::size_t size = std::min(read.contiguous, RequestBytes::kRoom - kept);
    std::memcpy(request.bytes + kept, read.data, size);
    request.kept = static_cast<std::uint16_t>(kept + size);
  }
  request.length += read.size;
  last_read_size_ = read.size;
}

// asyncio reads a request in one turn, and serves it in the next.
void RequestCopier::NoteAnswer(const internal::ThreadSlot& slot, int fd) noexcept {
  const std::uint64_t seq = internal::Peek(slot.outermost.seq);
  if (fd != latest_fd_ || latest().seq == seq || !HasTrait(fd, DescriptorTrait::kUnanswered))
    return;
  latest().seq = seq;
  served_since_ = slot.outermost.began_at();
}

const RequestBytes* RequestCopier::MainRequestOf(const internal::PastEvent& turn) const noexcept {
  if (buffers_ == nullptr) return nullptr;
  const RequestBytes& longest = buffers_->both[latest_ ^ 1];
  const Tick latest_ticks =
      latest().seq == turn.seq ? turn.end() - std::clamp(served_since_, turn.begin, turn.end()) : 0;
  const Tick earlier_ticks = longest.seq == turn.seq ? longest_ticks_ : 0;
  if (std::max(latest_ticks, earlier_ticks) < turn.cost_ticks / 3) return nullptr;
  return latest_ticks >= earlier_ticks ? &latest() : &longest;
}

}  // namespace dwell::preload
