// The parts of Segment for one that lies in a file.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "telemetry/os/keep_errno.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {
namespace {

// Passing the limit on a file's size would kill the host with SIGXFSZ.
bool MayHaveFileOf(std::size_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

bool SetAside(int fd, std::size_t from, std::size_t to) {
  constexpr int kAttempts = 100;
  for (int attempt = 0; attempt < kAttempts && MayHaveFileOf(to); ++attempt) {
    if (fallocate(fd, 0, static_cast<off_t>(from), static_cast<off_t>(to - from)) == 0) return true;
    if (errno != EINTR) break;
  }
  return false;
}

// Mapping the same part twice loses nothing, so threads may race here.
bool MapFile(char* base, int fd, std::size_t from, std::size_t to) {
  return mmap(base + from, to - from, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
              static_cast<off_t>(from)) != MAP_FAILED;
}

// The host may have closed the descriptor, and given its number to a file of its own.
bool IsStillOpen(const FileBacking& file) {
  struct stat status {};
  return fstat(file.fd, &status) == 0 && status.st_dev == file.device &&
         status.st_ino == file.inode;
}

}  // namespace

Segment Segment::ReserveInFile(std::size_t size, int fd, std::size_t first_bytes) noexcept {
  const Segment segment = Reserve(size);
  if (!segment) return {};
  const auto bytes = static_cast<std::uint32_t>(
      std::min((first_bytes / kStepBytes + 1) * kStepBytes, segment.size()));
  // The magic comes first, so that the file is known for dwell's whenever the process dies.
  static constexpr struct {
    char zeros[kZeroBytes];
    std::uint64_t magic;
  } kStart{{}, SegmentHeader::kMagic};
  struct stat status {};
  if (!MayHaveFileOf(bytes) || fstat(fd, &status) != 0 ||
      write(fd, &kStart, sizeof kStart) != sizeof kStart || !SetAside(fd, 0, bytes) ||
      !MapFile(segment.base(), fd, 0, bytes)) {
    const KeepErrno keep_errno;
    munmap(segment.base(), segment.size());
    return {};
  }
  segment.Format();
  SegmentHeader& header = segment.header();
  header.writable.store(bytes);
  header.file.pid = getpid();
  header.file.fd = fd;
  header.file.device = status.st_dev;
  header.file.inode = status.st_ino;
  header.file.bytes.store(bytes);
  return segment;
}

std::uint32_t Segment::MapMoreOfFile(std::uint32_t from, std::uint32_t to) const noexcept {
  FileBacking& file = header().file;
  // Racing threads must agree on where the file ends, so one word decides that.
  for (std::uint32_t bytes = file.bytes.load();
       bytes < to && (bytes & FileBacking::kCannotGrow) == 0;) {
    const bool grew = IsStillOpen(file) && SetAside(file.fd, bytes, to);
    if (file.bytes.compare_exchange_strong(bytes, grew ? to : bytes | FileBacking::kCannotGrow))
      break;
  }
  const std::uint32_t end = std::clamp(file.size(), from, to);
  return end == from || (IsStillOpen(file) && MapFile(base_, file.fd, from, end)) ? end : 0;
}

}  // namespace dwell::internal
