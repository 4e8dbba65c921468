// Where dwell gets its ticks and its facts about the process. A test or a simulator replaces them
// through Options::Environment; a daemon has no need to.
//
// Any thread may call any method at any time during a run.

#ifndef DWELL_ENVIRONMENT_H_
#define DWELL_ENVIRONMENT_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dwell/clock.h"
#include "dwell/internal/linkage.h"

namespace dwell {

namespace pmu {
class Kernel;
}  // namespace pmu

// Now() reads this from Start until Stop.
class TickSource {
 public:
  virtual ~TickSource() = default;

  // Never kNoTick.
  virtual Tick Now() noexcept = 0;

  // Empty to have Start measure the rate against Os::MonotonicNs.
  virtual std::optional<double> TicksPerSecond() { return std::nullopt; }
};

// What the kernel has counted for one thread since it began. Empty where the host lacks the source.
struct ThreadUsage {
  struct Rusage {
    std::int64_t user_ns = 0;
    std::int64_t kernel_ns = 0;
    std::int64_t minor_faults = 0;
    std::int64_t major_faults = 0;
    std::int64_t voluntary_switches = 0;
    std::int64_t involuntary_switches = 0;
  };

  std::optional<std::int64_t> cpu_ns;
  std::optional<std::int64_t> runqueue_ns;
  std::optional<Rusage> rusage;
};

struct ProcessIdentity {
  std::string host;
  std::string program;
  int pid = 0;
  std::uint64_t run = 0;  // Random, and new at each call.
};

// The operating system's cold calls. This class is the real thing; override what you need.
class DWELL_EXPORT Os {
 public:
  virtual ~Os() = default;

  virtual std::int64_t MonotonicNs() noexcept;
  virtual std::int64_t WallNs() noexcept;  // Since 1970, UTC.
  virtual void Sleep(std::chrono::nanoseconds duration) noexcept;

  // Whether the CPU's counter keeps one rate through frequency changes and sleep states.
  virtual bool HasInvariantTicks() noexcept;

  virtual ProcessIdentity Identity();
  virtual int ThreadId() noexcept;

  // The calling thread's usage. `schedstat_fd` is from OpenSchedstat on that thread, or -1.
  virtual int OpenSchedstat() noexcept;
  virtual ThreadUsage ReadThreadUsage(int schedstat_fd) noexcept;

  // A small file under /proc or /sys.
  virtual std::optional<std::string> ReadFile(const std::string& path);

  virtual std::optional<std::string> ReadLink(const std::string& path);
  // The entries of a folder under /proc that are numbers.
  virtual std::vector<int> ListNumbers(const std::string& folder);

  // A close-on-exec descriptor that appends to the file, which is made if need be; or -1 and errno.
  virtual int OpenLog(const std::string& path) noexcept;

  // As write(2), but an error comes back as a negative errno.
  virtual std::ptrdiff_t Write(int fd, const char* data, std::size_t size) noexcept;

  virtual pmu::Kernel& PerfKernel() noexcept;
};

}  // namespace dwell

#endif  // DWELL_ENVIRONMENT_H_
