#include "telemetry/recovery/recorder_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "telemetry/os/real_os.h"
#include "telemetry/segment/segment.h"

namespace dwell::internal {
namespace {

constexpr mode_t kOwnerOnly = 0600;
constexpr std::string_view kHeld = "a running process holds it";

absl::Status Refusal(std::string_view cause) {
  return absl::FailedPreconditionError(std::string(cause));
}
absl::Status LastError() { return Refusal(std::generic_category().message(errno)); }

// A mapped page of any other file system stalls its writer while it is written back.
bool IsInMemory(const struct statfs& system) {
  return system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC;
}

// `dwell recover` holds the lock for an instant, to see whether it is free.
bool Lock(int fd) {
  constexpr int kAttempts = 3;
  for (int attempt = 1; flock(fd, LOCK_EX | LOCK_NB) != 0; ++attempt) {
    if (attempt == kAttempts) return false;
    RealOs().Sleep(std::chrono::milliseconds(2));
  }
  return true;
}

// Returns how much there was.
std::size_t ReadStart(int fd, std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t got = pread(fd, &into[done], into.size() - done, static_cast<off_t>(done));
    if (got <= 0 && (got == 0 || errno != EINTR)) break;
    done += std::max<ssize_t>(got, 0);
  }
  return done;
}

bool IsSegment(int fd) {
  char start[Segment::kZeroBytes + sizeof SegmentHeader::kMagic];
  return StartsAsSegment({start, ReadStart(fd, start)});
}

// It works on a copy, since a mapping of a file that shrinks raises SIGBUS.
absl::StatusOr<LastMoments> RecoverFrom(int fd, const RecoveryOptions& options) {
  struct stat file {};
  if (fstat(fd, &file) != 0) return LastError();
  if (file.st_size == 0) return absl::NotFoundError("it is empty");
  if (!IsSegment(fd)) return Recover({}, options);
  const std::size_t size = std::min<std::size_t>(file.st_size, Segment::kLargestBytes);
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return LastError();
  const absl::Cleanup unmap = [&] { munmap(copy, size); };
  const std::span<char> bytes(static_cast<char*>(copy), size);
  return Recover(bytes.first(ReadStart(fd, bytes)), options);
}

}  // namespace

absl::StatusOr<RecorderFile> RecorderFile::Claim(const std::string& path) {
  constexpr std::string_view kOnDisk = "it is not on tmpfs; use a folder such as /dev/shm or /run";
  RecorderFile claimed;
  claimed.path_ = AbsolutePath(path);
  struct statfs system {};
  if (statfs(std::filesystem::path(claimed.path_).parent_path().c_str(), &system) != 0)
    return LastError();
  if (!IsInMemory(system)) return Refusal(kOnDisk);
  // Merely opening a device or a pipe could disturb its user.
  struct stat file {};
  if (lstat(claimed.path_.c_str(), &file) == 0 && !S_ISREG(file.st_mode))
    return Refusal(S_ISLNK(file.st_mode) ? "it is a link" : "it is not a regular file");

  claimed.file_ = Descriptor(
      OpenAboveFloor(claimed.path_, O_RDWR | O_CREAT | O_NOFOLLOW, kOwnerOnly), Purpose::kService);
  const int fd = claimed.fd();
  if (fd < 0 || fstatfs(fd, &system) != 0) return LastError();
  if (!IsInMemory(system)) return Refusal(kOnDisk);
  const bool is_locked = Lock(fd);
  if (fstat(fd, &file) != 0) return LastError();
  // Without a name, its last holder has just removed it.
  if (!is_locked || file.st_nlink == 0) return Refusal(kHeld);
  if (!S_ISREG(file.st_mode) || file.st_nlink > 1) return Refusal("it is a link");
  if (file.st_uid != geteuid()) return Refusal("it is another user's");
  if (file.st_size > 0 && !IsSegment(fd)) return Refusal("it is not dwell's");
  claimed.device_ = file.st_dev;
  claimed.inode_ = file.st_ino;
  claimed.was_empty_ = file.st_size == 0;
  return claimed;
}

absl::StatusOr<LastMoments> RecorderFile::Recover(const RecoveryOptions& options) const {
  return RecoverFrom(fd(), options);
}

absl::Status RecorderFile::Clear() const {
  return fchmod(fd(), kOwnerOnly) == 0 && ftruncate(fd(), 0) == 0 ? absl::OkStatus() : LastError();
}

bool RecorderFile::MoveTo(const std::string& path) const {
  if (link(path_.c_str(), path.c_str()) != 0) return false;
  Remove();
  return true;
}

void RecorderFile::Remove() const {
  struct stat named {};
  if (lstat(path_.c_str(), &named) == 0 && named.st_dev == device_ && named.st_ino == inode_)
    unlink(path_.c_str());
}

absl::StatusOr<LastMoments> RecoverFile(const std::string& path) {
  const Descriptor file(OpenAboveFloor(path, O_RDONLY), Purpose::kService);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return LastError();
  if (!S_ISREG(status.st_mode)) return Refusal("it is not a regular file");
  if (flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return Refusal(std::string(kHeld) + "; `dwell dump` gets that one's history");
  flock(file.get(), LOCK_UN);
  return RecoverFrom(file.get(), {});
}

}  // namespace dwell::internal
