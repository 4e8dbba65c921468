#include "telemetry/gather/lock_owner.h"

#include <linux/futex.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace dwell::internal {
namespace {

using format::Obstacle;

// The start of glibc's pthread_mutex_t, on 64-bit CPUs.
struct MutexHead {
  std::uint32_t word;
  std::uint32_t count;
  std::int32_t owner;
  std::uint32_t users;
  std::uint32_t kind;
};

template <typename T>
std::optional<T> ValueAt(std::uint64_t address, const MemoryReader& read) {
  T value{};
  if (read(address, {reinterpret_cast<char*>(&value), sizeof value}) != sizeof value)
    return std::nullopt;
  return value;
}

// glibc's own small locks, such as malloc's, are waited on in the same way, but are followed by
// other things.
int OwnerOfMutex(std::uint64_t word, const MemoryReader& read) {
  constexpr std::uint32_t kKindBits = 0x3ff;
  const std::optional<MutexHead> mutex = ValueAt<MutexHead>(word, read);
  if (!mutex || mutex->word == 0 || mutex->users == 0 || mutex->kind > kKindBits) return 0;
  return mutex->owner;
}

// A pthread_rwlock_t has its readers' count at 0, the word that readers wait on at 8, the one that
// writers wait on at 12, and its writer at 24. The last two are waited on while they are 2 or 3.
int WriterOf(const ThreadWait::Futex& futex, const MemoryReader& read) {
  const std::uint64_t offset = futex.word % 8 == 4 ? 12 : futex.value <= 3 ? 8 : 0;
  return ValueAt<std::int32_t>(futex.word - offset + 24, read).value_or(0);
}

}  // namespace

LockOwner OwnerOfFutex(const ThreadWait::Futex& futex, std::span<const std::string> functions,
                       bool is_in_libc, const MemoryReader& read) {
  const auto passes = [functions](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(functions, [parts](const std::string& name) {
      return std::ranges::any_of(parts, [&](auto part) { return name.find(part) != name.npos; });
    });
  };
  const int command = futex.operation & FUTEX_CMD_MASK;
  const bool is_glibcs = is_in_libc && !functions.empty() && functions[0] != "syscall";
  if (is_glibcs && passes({"pthread_rwlock_"})) {
    const int writer = WriterOf(futex, read);
    return {writer != 0 ? Obstacle::kWriteLock : Obstacle::kReadLock, writer};
  }
  // A robust mutex, and one that lends its priority, have the owner in the word.
  const bool is_like_mutex =
      command == FUTEX_LOCK_PI ||
      (command == FUTEX_WAIT && (futex.value == 2 || (futex.value & FUTEX_WAITERS) != 0));
  if (is_glibcs && passes({"lock_wait_private"}))
    return {passes({"alloc", "free", "memalign"}) ? Obstacle::kAllocatorLock
                                                  : Obstacle::kOtherLock};
  if (is_glibcs && (is_like_mutex || passes({"pthread_mutex_"}))) {
    const int owner = OwnerOfMutex(futex.word, read);
    return {owner != 0 || passes({"pthread_mutex_"}) ? Obstacle::kMutex : Obstacle::kOtherLock,
            owner};
  }
  if (passes({"pthread_cond_", "cnd_", "CondVar", "Condvar"})) return {Obstacle::kCondition};
  return {passes({"Mutex", "mutex", "Lock", "_lock"}) ? Obstacle::kOtherLock : Obstacle::kUnknown};
}

// A line is "<n>: <kind> ADVISORY <mode> <pid> <device>:<inode> <range>". Those who wait for that
// lock follow it, with an arrow after the same number.
LockOwner OwnerOfFileLock(const std::string& locks, int waiting_pid, const std::string& inode) {
  int holder = 0;
  std::optional<int> found;
  for (const absl::string_view line : absl::StrSplit(locks, '\n')) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    const std::size_t pid_at = words.size() > 1 && words[1] == "->" ? 5 : 4;
    int pid = 0;
    if (words.size() <= pid_at + 1 || !absl::SimpleAtoi(words[pid_at], &pid)) continue;
    if (pid_at == 4) holder = std::max(pid, 0);  // A lock of an open file's has the pid -1.
    if (pid_at == 4 || (inode.empty() ? pid != waiting_pid
                                      : !words[pid_at + 1].ends_with(":" + inode) ||
                                            (pid != waiting_pid && pid != -1)))
      continue;
    found = found.value_or(holder) == holder ? holder : 0;
  }
  return {Obstacle::kFileLock, found.value_or(0)};
}

bool IsSpinLock(const std::string& function) {
  const std::string name = absl::AsciiStrToLower(function);
  return name.find("spin") != name.npos && name.find("lock") != name.npos &&
         name.find("clock") == name.npos && name.find("block") == name.npos;
}

}  // namespace dwell::internal
