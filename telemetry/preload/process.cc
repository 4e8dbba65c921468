#include "telemetry/preload/process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "telemetry/preload/attach.h"
#include "telemetry/preload/this_thread.h"
#include "telemetry/preload/turn.h"

namespace dwell::preload {
namespace {

using internal::ProcessNote;
using internal::ProcessSlot;

constinit Identity no_identity = {};

// Unlike Identity, these two pass to the child of a fork.
constinit std::atomic<bool> has_given_up{false};
constinit int last_known_pid = 0;

constinit char program[ProcessSlot::kMaxProgramBytes] = {};

void Post(ProcessNote::Kind kind, int pid, int wait_status = 0) {
  if (!attachment.segment) return;
  attachment.segment.header().process_notes.Post(
      {pid, kind, static_cast<std::uint16_t>(wait_status)});
}

void BeginAs(int pid) {
  attachment.identity->place.store(0);
  attachment.identity->pid.store(last_known_pid = pid);
  Post(ProcessNote::Kind::kStarted, pid);
}

// For this process and all that it forks.
void GiveUp(ProcessNote::Kind why) {
  attachment.identity->pid.store(0);
  if (!has_given_up.exchange(true)) Post(why, last_known_pid);
}

void OnForkInChild() {
  ForgetParentsThread();
  if (has_given_up.load()) return;
  // Only the first process of a new namespace is born as pid 1.
  const int pid = ThisThreadId();
  pid == 1 ? GiveUp(ProcessNote::Kind::kLostChild) : BeginAs(pid);
}

__attribute__((constructor)) void Load() {
  const internal::KeepErrno keep_errno;
  const internal::Segment segment = AttachToObserver();
  if (!segment) return;
  void* page =
      mmap(nullptr, sizeof(Identity), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return;
  madvise(page, sizeof(Identity), MADV_WIPEONFORK);

  // Now, since a daemon may later write its title over its name.
  for (std::size_t i = 0; i < sizeof program && program_invocation_short_name[i] != '\0'; ++i) {
    program[i] = program_invocation_short_name[i];
  }
  attachment = {segment, segment.header().shim, static_cast<Identity*>(page)};
  WatchThreadExits();
  pthread_atfork(nullptr, nullptr, OnForkInChild);
  // A library that embeds dwell may have started it already.
  if (!has_given_up.load()) BeginAs(getpid());
}

// A pid is negative until its slot is filled in. Threads may race here, and one of them wins.
std::uint32_t TakePlace(int pid) {
  for (std::uint32_t index = 0; index < internal::kMaxProcesses; ++index) {
    ProcessSlot& slot = attachment.segment.header().processes[index];
    if (int free = 0; slot.pid.load() != 0 || !slot.pid.compare_exchange_strong(free, -pid))
      continue;
    std::copy(std::begin(program), std::end(program), slot.program);
    std::uint32_t winner = 0;
    const bool won = attachment.identity->place.compare_exchange_strong(winner, index + 1);
    slot.pid.store(won ? pid : 0);
    attachment.segment.header().joins.fetch_add(1);
    return won ? index + 1 : winner;
  }
  return 0;
}

}  // namespace

constinit Attachment attachment = {{}, {}, &no_identity};

// The id of a thread's CPU clock holds the id of the thread.
int ThisThreadId() noexcept {
  clockid_t clock = 0;
  return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~(clock >> 3) : 0;
}

ProcessSlot* OwnProcessSlot() noexcept {
  const std::uint32_t place = attachment.identity->place.load(std::memory_order_relaxed);
  return place != 0 && MeasuredPid() != 0 ? &attachment.segment.header().processes[place - 1]
                                          : nullptr;
}

int JoinService() noexcept {
  const int pid = MeasuredPid();
  if (DWELL_UNLIKELY(pid == 0)) {
    // A child made by clone or _Fork has run no fork handler.
    if (last_known_pid != 0) GiveUp(ProcessNote::Kind::kLostChild);
    return -1;
  }
  std::uint32_t place = attachment.identity->place.load(std::memory_order_relaxed);
  if (DWELL_UNLIKELY(place == 0) && (place = TakePlace(pid)) == 0) {
    attachment.identity->pid.store(0);
    last_known_pid = 0;
    Post(ProcessNote::Kind::kNoRoom, pid);
    return -1;
  }
  // The observer takes the place back from a process that it cannot find.
  const int listed =
      attachment.segment.header().processes[place - 1].pid.load(std::memory_order_relaxed);
  if (DWELL_UNLIKELY(listed != pid) && listed != -pid) {
    GiveUp(ProcessNote::Kind::kLostChild);
    return -1;
  }
  return static_cast<int>(place) - 1;
}

bool Wraps(CallKind kind) noexcept {
  return kind == CallKind::kLock ? attachment.settings.times_locks
                                 : attachment.settings.times_allocation;
}

void NoteSpawned(pid_t child) noexcept {
  if (MeasuredPid() != 0) Post(ProcessNote::Kind::kStarted, child);
}

void NoteForked() noexcept {
  if (ProcessSlot* process = OwnProcessSlot()) process->forked_at.set(ReadClock());
}

void NoteChildEnded(pid_t child, int wait_status) noexcept {
  if (MeasuredPid() != 0) Post(ProcessNote::Kind::kEnded, child, wait_status);
}

void StandAside() noexcept { GiveUp(ProcessNote::Kind::kStoodAside); }

}  // namespace dwell::preload
