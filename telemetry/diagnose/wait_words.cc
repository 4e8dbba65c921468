#include "telemetry/diagnose/wait_words.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_split.h"

namespace dwell::internal {
namespace {

using format::Obstacle;

struct KernelWait {
  Obstacle obstacle;
  std::string_view words;
  const char* signs;  // Parts of the names of the kernel's functions that sleep for it.
};

// The first that fits is taken.
constexpr KernelWait kKernelWaits[] = {
    {Obstacle::kMemoryMapLock, "the process's memory-map lock",
     "mmap_lock mmap_read mmap_write lock_mm vm_mmap vm_munmap do_mprotect addr_fault vma_start "
     "vma_enter do_madvise dup_mmap sys_brk"},
    {Obstacle::kRcu, "an RCU grace period", "rcu expand_fdtable expand_files"},
    {Obstacle::kReclaim, "memory to be reclaimed",
     "reclaim shrink_ congestion over_high throttle_direct compact_"},
    {Obstacle::kJournal, "the file system's journal",
     "jbd2 transaction xlog btrfs_sync_log log_commit"},
    {Obstacle::kWriteBack, "dirty pages to be written back", "dirty_pages writeback wbt_ rq_qos"},
    {Obstacle::kInodeLock, "the kernel's lock on a file",
     "inode_lock ilock fdget_pos write_iter do_unlinkat last_lookups lock_rename"},
    {Obstacle::kDisk, "the disk",
     "io_schedule folio_wait wait_on_page lock_page on_buffer bio_wait blk_"},
};

bool HasAnyOf(const std::string& name, const char* parts) {
  const std::vector<absl::string_view> each = absl::StrSplit(parts, ' ');
  return std::ranges::any_of(each, [&name](absl::string_view part) {
    return absl::string_view(name).find(part) != absl::string_view::npos;
  });
}

const KernelWait* KernelWaitOf(const ThreadWait& wait) {
  // Some kernels name only the kind of lock. Then the call tells which, and a page fault has none.
  if (wait.wchan.find("rwsem") != std::string::npos) {
    const bool maps_memory =
        wait.syscall.empty()
            ? wait.address != 0
            : HasAnyOf(wait.syscall, "mmap munmap mremap mprotect madvise brk mlock clone");
    if (!maps_memory && wait.fd < 0) return nullptr;
    return std::ranges::find(kKernelWaits,
                             maps_memory ? Obstacle::kMemoryMapLock : Obstacle::kInodeLock,
                             &KernelWait::obstacle);
  }
  const KernelWait* found = std::ranges::find_if(
      kKernelWaits, [&wait](const KernelWait& each) { return HasAnyOf(wait.wchan, each.signs); });
  return wait.state == 'D' && found != std::end(kKernelWaits) ? found : nullptr;
}

// Its words are empty if the descriptor is unknown.
Blame BlameDescriptor(const ThreadWait& wait) {
  using enum ThreadWait::Object::Kind;
  constexpr const char* kRoles[] = {"stdin", "stdout", "stderr"};
  const ThreadWait::Object& object = wait.object;
  if (object.kind == kUnknown) return {};
  std::string what = wait.fd < 3 ? kRoles[wait.fd] : "";
  const auto add = [&what](const std::string& more) {
    what += (what.empty() || more.empty() ? "" : ", ") + more;
  };
  add(object.name);
  Obstacle obstacle =
      wait.syscall.find("sync") != std::string::npos ? Obstacle::kSync : Obstacle::kDisk;
  if (object.kind == kPipe) {
    obstacle = wait.IsWrite() ? Obstacle::kFullPipe : Obstacle::kEmptyPipe;
    add(wait.IsWrite() ? "a full pipe" : "an empty pipe");
  } else if (object.kind == kTerminal) {
    obstacle = Obstacle::kTerminal;
    add("a terminal");
  } else if (object.kind == kSocket) {
    obstacle = object.peer_is_not_reading ? Obstacle::kPeerNotReading : Obstacle::kPeer;
    if (object.name.empty()) add("a socket");
    if (object.peer_is_not_reading) add("whose peer is not reading");
  }
  if (wait.IsWrite()) return {{}, obstacle, "writing to " + what};
  if (wait.IsRead()) return {{}, obstacle, "reading from " + what};
  return {{},
          obstacle,
          fmt::format("in {} {} {}", wait.syscall, object.kind == kSocket ? "to" : "of", what)};
}

Blame BlameCall(const ThreadWait& wait) {
  const auto mentions = [&wait](const char* words) {
    return HasAnyOf(wait.syscall, words) || HasAnyOf(wait.wchan, words);
  };
  if (mentions("futex")) return {.on = "waiting on a futex"};
  if (mentions("nanosleep")) return {{}, Obstacle::kSleep, "asleep in nanosleep"};
  if (mentions("pipe_read")) return {{}, Obstacle::kEmptyPipe, "waiting to read a pipe"};
  if (mentions("pipe_write")) return {{}, Obstacle::kFullPipe, "waiting to write a pipe"};
  if (mentions("wait4 waitid do_wait"))
    return {{}, Obstacle::kChild, "waiting for a child process"};
  if (!wait.syscall.empty()) return {.on = "waiting in " + wait.syscall};
  return {.on = wait.wchan.empty() ? "" : "waiting in the kernel's " + wait.wchan};
}

}  // namespace

Blame BlameFor(const ThreadWait& wait) {
  if (wait.running()) return {.on = "running or ready to run"};
  if (wait.stopped()) return {.on = "stopped by a signal, a debugger or a freezer"};
  Blame blame = BlameDescriptor(wait);
  if (wait.IsOnFileLock()) {
    return {{},
            Obstacle::kFileLock,
            "on a file lock" + (wait.object.name.empty() ? "" : " of " + wait.object.name)};
  }
  const KernelWait* reason = KernelWaitOf(wait);
  if (reason == nullptr) return blame.on.empty() ? BlameCall(wait) : blame;
  if (blame.on.empty() && !wait.syscall.empty()) blame.on = "in " + wait.syscall;
  if (blame.obstacle != Obstacle::kSync) blame.obstacle = reason->obstacle;
  blame.on += fmt::format("{}waiting for {}", blame.on.empty() ? "" : ", ", reason->words);
  return blame;
}

std::string_view LockText(Obstacle lock) {
  switch (lock) {
    case Obstacle::kMutex:
      return "a mutex";
    case Obstacle::kWriteLock:
    case Obstacle::kReadLock:
      return "a read-write lock";
    case Obstacle::kSpinLock:
      return "a spin lock";
    case Obstacle::kAllocatorLock:
      return "the allocator's lock";
    case Obstacle::kCondition:
      return "a condition";
    default:
      return "a lock";
  }
}

}  // namespace dwell::internal
