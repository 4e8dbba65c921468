#include "telemetry/os/descriptors.h"

#include "dwell/internal/linkage.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <utility>

namespace dwell::internal {
namespace {

struct Listing {
  std::atomic<int> fd_plus_one;  // 0 while the slot is free.
  std::atomic<std::uint64_t> fingerprint;
};

constinit Listing listings[kMaxDescriptorBudget + 96] = {};
constinit std::atomic<int> listed{0};
constinit std::atomic<int> descriptor_budget{0};
// A host that has closed its stdin or stdout must not find our file there.
constexpr int kDescriptorFloor = STDERR_FILENO + 1;
DWELL_THREAD_LOCAL bool has_left_hosts_table = false;
constinit std::atomic<bool> has_no_host{false};

int Allowance(Purpose purpose) {
  const int budget = descriptor_budget.load(std::memory_order_relaxed);
  if (purpose == Purpose::kService) return static_cast<int>(std::size(listings));
  return purpose == Purpose::kCounter ? budget - budget / 4 : budget;
}

// The slot, or -1 past the budget.
int List(int fd, Purpose purpose) {
  if (listed.fetch_add(1) < Allowance(purpose)) {
    for (Listing& listing : listings) {
      int free = 0;
      if (listing.fd_plus_one.load() == 0 &&
          listing.fd_plus_one.compare_exchange_strong(free, fd + 1)) {
        listing.fingerprint.store(Fingerprint(fd));
        return static_cast<int>(&listing - listings);
      }
    }
  }
  listed.fetch_sub(1);
  return -1;
}

void Unlist(Listing& listing) {
  if (listing.fd_plus_one.exchange(0) != 0) listed.fetch_sub(1);
}

bool Matches(const Listing& listing, int fd) {
  return listing.fd_plus_one.load() == fd + 1 && Fingerprint(fd) == listing.fingerprint.load();
}

int AboveFloor(int fd) {
  if (fd < 0 || fd >= kDescriptorFloor || HasOwnDescriptorTable()) return fd;
  const int moved = fcntl(fd, F_DUPFD_CLOEXEC, kDescriptorFloor);
  syscall(SYS_close, fd);
  return moved < 0 ? -EMFILE : moved;
}

}  // namespace

// All perf events share one inode with eventfd and epoll, so theirs includes the event's number.
std::uint64_t Fingerprint(int fd) noexcept {
  struct stat status {};
  if (fstat(fd, &status) != 0) return 0;
  const std::uint64_t file = (status.st_dev * 0x9e3779b97f4a7c15 + status.st_ino) * 2 + 1;
  return file + (pmu::Kernel::Real().Id(fd).value_or(0) << 32);
}

// The kernel gives the lowest number, which a host that is closing everything may close and reuse
// before it is moved. These flags are rare on a file, so they tell whether it is still ours.
int OpenAboveFloor(const std::string& path, int flags, mode_t mode) noexcept {
  constexpr int kMark = O_APPEND | O_NONBLOCK;
  const auto is_ours = [flags](int fd) {
    return (fcntl(fd, F_GETFL) & (O_ACCMODE | kMark)) == ((flags & O_ACCMODE) | kMark);
  };
  const int fd = open(path.c_str(), flags | kMark | O_CLOEXEC | O_NOCTTY, mode);
  if (fd < 0 || fd >= kDescriptorFloor) return fd;
  const int moved = fcntl(fd, F_DUPFD_CLOEXEC, kDescriptorFloor);
  if (is_ours(fd)) syscall(SYS_close, fd);
  if (moved >= 0 && is_ours(moved)) return moved;
  if (moved >= 0) syscall(SYS_close, moved);
  errno = moved >= 0 ? EBADF : EMFILE;
  return -1;
}

void LeaveHostsDescriptorTable() noexcept {
  constexpr unsigned kUnshare = 2;  // CLOSE_RANGE_UNSHARE, from Linux 5.9.
  has_left_hosts_table = syscall(kCloseRangeCall, 0, ~0U, kUnshare) == 0;
}

void ClaimDescriptorTable() noexcept { has_no_host.store(true); }

bool HasOwnDescriptorTable() noexcept { return has_left_hosts_table || has_no_host.load(); }

int DescriptorBudget(int wanted) noexcept {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min<rlim_t>(wanted, limit.rlim_cur / 8));
}

void SetDescriptorBudget(int budget) noexcept { descriptor_budget.store(budget); }

bool HasDescriptorFor(Purpose purpose) noexcept {
  return HasOwnDescriptorTable() || listed.load() < Allowance(purpose);
}

int OpenDescriptors() noexcept { return listed.load(); }

void CloseDescriptorsInChild() noexcept {
  for (Listing& listing : listings) {
    const int fd = listing.fd_plus_one.load() - 1;
    if (fd < 0) continue;
    if (Matches(listing, fd)) syscall(SYS_close, fd);
    Unlist(listing);
  }
  listed.store(0);
}

Descriptor::Descriptor(int fd, Purpose purpose) noexcept {
  fd = AboveFloor(fd);
  if (fd < 0) return;
  if (HasOwnDescriptorTable() || (slot_ = List(fd, purpose)) >= 0) {
    fd_ = fd;
  } else {
    syscall(SYS_close, fd);
  }
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  Close();
  fd_ = std::exchange(other.fd_, -1);
  slot_ = std::exchange(other.slot_, -1);
  return *this;
}

bool Descriptor::IsStillOurs() const noexcept {
  return fd_ >= 0 && (slot_ < 0 || Matches(listings[slot_], fd_));
}

void Descriptor::Close() noexcept {
  if (fd_ < 0) return;
  // An unlisted number means another file, the host's, on any thread but the one that opened it.
  const bool ours = slot_ < 0 ? HasOwnDescriptorTable() : IsStillOurs();
  if (slot_ >= 0) Unlist(listings[std::exchange(slot_, -1)]);
  if (ours) syscall(SYS_close, fd_);
  fd_ = -1;
}

int ListedKernel::Open(const perf_event_attr& attr, int tid, int group_fd) noexcept {
  if (!may_open_) return -EPERM;
  if (!HasDescriptorFor(Purpose::kCounter)) return -EMFILE;
  const int fd = AboveFloor(kernel_.Open(attr, tid, group_fd));
  if (fd < 0 || HasOwnDescriptorTable() || List(fd, Purpose::kCounter) >= 0) return fd;
  kernel_.Close(fd);
  return -EMFILE;
}

void ListedKernel::Close(int fd) noexcept {
  if (HasOwnDescriptorTable()) return kernel_.Close(fd);
  Listing* listing = std::find_if(std::begin(listings), std::end(listings),
                                  [fd](const Listing& each) { return Matches(each, fd); });
  if (listing != std::end(listings)) Unlist(*listing);
  kernel_.Close(fd);
}

}  // namespace dwell::internal
