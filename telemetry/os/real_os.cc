// Calls that run on a host's thread go through syscall(2): libc's wrappers are cancellation points,
// which a noexcept function cannot survive.

#include "telemetry/os/real_os.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <charconv>
#include <climits>
#include <filesystem>

#include "dwell/pmu/kernel.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/os/immortal.h"

namespace dwell {
namespace {

std::int64_t ToNs(const timeval& time) { return time.tv_sec * 1'000'000'000 + time.tv_usec * 1000; }

// The file is "<ns on a CPU> <ns waiting for one> <times run>", and all zero where it isn't kept.
std::optional<std::int64_t> ReadRunqueueNs(int fd) {
  char text[80];
  const long size = fd < 0 ? -1 : syscall(SYS_pread64, fd, text, sizeof text, 0);
  std::int64_t fields[3] = {};
  const char* next = text;
  for (std::int64_t& field : fields) {
    if (next - text >= size) return std::nullopt;
    const std::from_chars_result parsed = std::from_chars(next, text + size, field);
    if (parsed.ec != std::errc()) return std::nullopt;
    next = parsed.ptr + 1;
  }
  if (fields[2] == 0) return std::nullopt;
  return fields[1];
}

}  // namespace

std::int64_t Os::MonotonicNs() noexcept { return internal::ReadClockNs(CLOCK_MONOTONIC); }

std::int64_t Os::WallNs() noexcept { return internal::ReadClockNs(CLOCK_REALTIME); }

void Os::Sleep(std::chrono::nanoseconds duration) noexcept {
  timespec left{duration.count() / 1'000'000'000, duration.count() % 1'000'000'000};
  while (syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &left, &left) != 0 && errno == EINTR) {
  }
}

bool Os::HasInvariantTicks() noexcept {
#if defined(__x86_64__)
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) != 0 && (edx >> 8 & 1) != 0;
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

ProcessIdentity Os::Identity() {
  utsname names{};
  uname(&names);
  ProcessIdentity identity{names.nodename, program_invocation_short_name, getpid(), 0};
  if (getrandom(&identity.run, sizeof identity.run, GRND_NONBLOCK) != sizeof identity.run) {
    identity.run = static_cast<std::uint64_t>(WallNs()) * 0x9e3779b97f4a7c15 + identity.pid;
  }
  return identity;
}

int Os::ThreadId() noexcept { return static_cast<int>(syscall(SYS_gettid)); }

int Os::OpenSchedstat() noexcept {
  return static_cast<int>(
      syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
}

ThreadUsage Os::ReadThreadUsage(int schedstat_fd) noexcept {
  ThreadUsage usage;
  usage.runqueue_ns = ReadRunqueueNs(schedstat_fd);
  if (const std::int64_t ns = internal::ReadClockNs(CLOCK_THREAD_CPUTIME_ID); ns > 0) {
    usage.cpu_ns = ns;
  }
  if (rusage counts{}; getrusage(RUSAGE_THREAD, &counts) == 0) {
    usage.rusage = {ToNs(counts.ru_utime), ToNs(counts.ru_stime), counts.ru_minflt,
                    counts.ru_majflt,      counts.ru_nvcsw,       counts.ru_nivcsw};
  }
  return usage;
}

std::optional<std::string> Os::ReadFile(const std::string& path) {
  return pmu::Kernel::Real().ReadFile(path);
}

std::optional<std::string> Os::ReadLink(const std::string& path) {
  char text[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), text, sizeof text);
  return size > 0 ? std::optional(std::string(text, size)) : std::nullopt;
}

std::vector<int> Os::ListNumbers(const std::string& folder) {
  std::vector<int> numbers;
  for (const std::string& name : pmu::Kernel::Real().ListFolder(folder)) {
    if (int number = 0;
        std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc())
      numbers.push_back(number);
  }
  return numbers;
}

int Os::OpenLog(const std::string& path) noexcept {
  const int fd = internal::OpenAboveFloor(path, O_WRONLY | O_CREAT);
  const std::optional<int> named = internal::DescriptorNamedBy(path);
  if (fd >= 0 || !named) return fd;
  // A socket cannot be opened by name, nor can a pipe that another user made. The copy shares the
  // host's flags, so it may block.
  const int error = errno;
  const int copy = fcntl(*named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  errno = error;
  return copy;
}

std::ptrdiff_t Os::Write(int fd, const char* data, std::size_t size) noexcept {
  const long written = syscall(SYS_write, fd, data, size);
  return written < 0 ? -errno : written;
}

pmu::Kernel& Os::PerfKernel() noexcept { return pmu::Kernel::Real(); }

namespace internal {

Os& RealOs() noexcept {
  static Immortal<Os> os;
  return os.value;
}

std::optional<int> DescriptorNamedBy(std::string_view path) noexcept {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int fd = 0;
    const std::from_chars_result parsed =
        std::from_chars(path.begin() + folder.size(), path.end(), fd);
    if (parsed.ec == std::errc() && parsed.ptr == path.end()) return fd;
  }
  return std::nullopt;
}

std::string AbsolutePath(const std::string& path) {
  std::error_code error;
  std::string absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute;
}

std::string ExecutablePath() { return RealOs().ReadLink("/proc/self/exe").value_or(""); }

}  // namespace internal
}  // namespace dwell
