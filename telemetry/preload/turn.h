// All that the wrappers say to the engine, which measures a thread's turns of its loop.
//
// Every function here must:
//  - leave errno alone, and call no wrapped function;
//  - work before the shim's constructor, in a signal handler that interrupted any of them, and on a
//    small stack;
//  - let asynchronous cancellation unwind through it, so be compiled with -fno-exceptions;
//  - bear a Begin with no End. A thread may be cancelled in a call or longjmp out of it, and the
//    child of a fork does not end that call. A fiber may end a call on another thread.
//
// Pairs nest: getaddrinfo calls malloc, and a signal handler calls anything. The timed calls of a
// vfork's child come as the parent thread's, which waits for them.

#ifndef DWELL_TELEMETRY_PRELOAD_TURN_H_
#define DWELL_TELEMETRY_PRELOAD_TURN_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>

#include "dwell/internal/linkage.h"
#include "telemetry/segment/service.h"

namespace dwell::preload {

// Each is a bucket.
enum class CallKind : std::uint8_t {
  kRecv,
  kSend,
  kFileIo,
  kSync,
  kAccept,
  kConnect,
  kResolve,
  kFork,
  kSleep,
  kPoll,
  kLock,
  kAlloc,
  kWait,
};

inline constexpr std::size_t kCallKindCount = static_cast<std::size_t>(CallKind::kWait) + 1;

using internal::DescriptorKind;

// The engine's notes on one call, on the wrapper's stack. A Begin gets it uninitialised.
struct CallStamp {
  enum class Role : std::uint8_t { kUntimed, kCall, kPark, kLoopsWait };

  Role role;
  CallKind kind;
  DescriptorKind descriptor;
  bool is_write;
  bool is_in_doubt;
  int fd;
  int room;  // For the events of a wait.
  std::uint32_t outer_bucket;
  const void* frame;
  std::uint64_t seq;
  std::uint64_t began_at;
  std::uint64_t unclaimed_ticks;
  const void* caller;
};

// Set while the child of a vfork runs on this thread's memory.
extern constinit DWELL_THREAD_LOCAL bool in_vfork_child;

bool InTurn() noexcept;

// Asked only of kLock and kAlloc, which are timed on request.
bool Wraps(CallKind kind) noexcept;

// These Begins come only just after InTurn() was true. `caller` is the wrapper's return address.
void BeginCall(CallStamp& stamp, CallKind kind, const void* caller) noexcept;
void EndCall(CallStamp& stamp) noexcept;

// For calls that come in millions: stdio's reads and writes, locks, and the allocator.
void BeginCheapCall(CallStamp& stamp, CallKind kind, const void* caller) noexcept;
void EndCheapCall(CallStamp& stamp) noexcept;

// Once a turn has had many of those, the engine sets `clock`, and the wrappers only count them.
// That clock moves every few milliseconds, and a call during which it moves is given the whole
// step. On average that is right for a run of short calls, and a long call is sure to be found.
struct SampledCalls {
  const std::atomic<std::uint64_t>* clock;
  std::uint64_t counts[kCallKindCount];
};
extern constinit DWELL_THREAD_LOCAL SampledCalls sampled_calls;
void EndSampledCall(CallKind kind, std::uint64_t began_at, const void* caller) noexcept;

// kRecv or kSend on a socket, and otherwise kFileIo.
void BeginTransfer(CallStamp& stamp, int fd, bool is_write, const void* caller) noexcept;
// For a call that takes only a socket: kRecv, kSend or kAccept.
void BeginOnSocket(CallStamp& stamp, int fd, CallKind kind, const void* caller) noexcept;

// One of these ends either. Accepting is a read. With kFailed, errno is the call's.
enum class ReadResult : std::uint8_t { kFailed, kEnd, kShort, kFull };
struct ReadBytes {
  const void* data = nullptr;  // Null if the call gave none, or left them to be read again.
  std::size_t contiguous = 0;  // How many of them lie at `data`.
  std::size_t size = 0;
};
void EndRead(CallStamp& stamp, ReadResult result, const ReadBytes& bytes) noexcept;
void EndWrite(CallStamp& stamp) noexcept;

// Closing counts as a write. EndCall ends it.
void BeginClose(CallStamp& stamp, int fd, const void* caller) noexcept;

// A call in which a thread only waits, such as pthread_cond_wait. It may be idle or stalled.
void BeginPark(CallStamp& stamp, const void* caller) noexcept;
void EndPark(CallStamp& stamp) noexcept;

// Around every epoll_wait, poll or select, in a turn or not. The loop's own wait ends one turn and
// begins the next. `ready` is the call's result.
struct Wait;  // In wait.h.
void BeginWait(CallStamp& stamp, const Wait& wait) noexcept;
void EndWait(CallStamp& stamp, int ready) noexcept;

enum class DescriptorTrait : std::uint8_t {
  kNonblocking = 1 << 3,
  kDatagrams = 1 << 4,         // A read takes one message, however many are waiting.
  kNoClient = 1 << 5,          // The process connected it to a server, or uses it to wake itself.
  kWritesToPrevious = 1 << 6,  // The end of a pipe whose other end has the number before.
  kHasMore = 1 << 6,           // A socket whose last read was large, and filled its buffer.
  kUnanswered = 1 << 7,        // A socket that has been read since it was last written to.
};

// These come in a turn or not, but never from the child of a vfork, whose descriptors are its own.
// No `fd` is negative, but it may be as high as INT_MAX, and `last` as high as UINT_MAX.
DescriptorKind KindOf(int fd) noexcept;
void SetKind(int fd, DescriptorKind kind) noexcept;  // It clears the traits.
void SetTrait(int fd, DescriptorTrait trait, bool has_it) noexcept;
void ForgetKinds(unsigned first, unsigned last) noexcept;

// The process has made a signalfd.
void NoteSignalfd() noexcept;

// The program embeds dwell, and so is not to be measured from outside too.
void StandAside() noexcept;

// Both come in the parent. A SIGCHLD handler can report an end before the start, and WNOWAIT the
// same end twice. Children that libc makes for itself, as in system and daemon, are not reported.
void NoteSpawned(pid_t child) noexcept;
void NoteChildEnded(pid_t child, int wait_status) noexcept;
// The process's memory is now shared with a child, and is copied as it is written to.
void NoteForked() noexcept;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_TURN_H_
