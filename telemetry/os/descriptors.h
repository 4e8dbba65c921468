// Every descriptor that dwell keeps open is listed here, without a lock. The list holds them to a
// budget, closes them in the child of a fork, and tells when the host has closed one behind our
// back.

#ifndef DWELL_TELEMETRY_OS_DESCRIPTORS_H_
#define DWELL_TELEMETRY_OS_DESCRIPTORS_H_

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "dwell/pmu/kernel.h"

namespace dwell::internal {

inline constexpr int kMaxDescriptorBudget = 4000;
// The number of close_range, the same on every architecture. Older headers lack it.
inline constexpr long kCloseRangeCall = 436;

// The share of the budget that may be in use after a descriptor is taken for this purpose. Counters
// run out first, since a verdict needs only schedstat.
enum class Purpose : std::uint8_t {
  kCounter,    // Three quarters.
  kSchedstat,  // All of it.
  kService,    // The few that dwell's own threads need; never refused.
};

// The lesser of `wanted` and an eighth of RLIMIT_NOFILE.
int DescriptorBudget(int wanted) noexcept;
void SetDescriptorBudget(int budget) noexcept;

// As open(2), for appending or reading.
int OpenAboveFloor(const std::string& path, int flags, mode_t mode = 0644) noexcept;

// Gives the calling thread an empty table of its own, where the kernel can. What it opens then
// never takes a number from the host, and the host cannot close it, so it is not listed.
void LeaveHostsDescriptorTable() noexcept;
// The same for all threads of a process that has no host in it.
void ClaimDescriptorTable() noexcept;
bool HasOwnDescriptorTable() noexcept;
bool HasDescriptorFor(Purpose purpose) noexcept;
int OpenDescriptors() noexcept;
void CloseDescriptorsInChild() noexcept;

// Tells one open file from another. 0 if `fd` is closed.
std::uint64_t Fingerprint(int fd) noexcept;

// Owns a listed descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  // Takes over `fd`. If that is negative or past the budget, the result is empty.
  Descriptor(int fd, Purpose purpose) noexcept;
  Descriptor(Descriptor&& other) noexcept { *this = static_cast<Descriptor&&>(other); }
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { Close(); }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }

  // Whether the number still means the file that we opened.
  bool IsStillOurs() const noexcept;
  void Close() noexcept;

 private:
  int fd_ = -1;
  int slot_ = -1;  // In the list; -1 in a thread's own table.
};

// A kernel whose events are listed as counters, and refused with EMFILE past the budget.
class ListedKernel final : public pmu::Kernel {
 public:
  // Unless it `may_open`, it refuses every event with EPERM and makes no system call.
  ListedKernel(pmu::Kernel& kernel, bool may_open) : kernel_(kernel), may_open_(may_open) {}

  bool may_open() const { return may_open_; }

  int Open(const perf_event_attr& attr, int tid, int group_fd) noexcept override;
  void Close(int fd) noexcept override;

  int Enable(int fd) noexcept override { return kernel_.Enable(fd); }
  int Read(int fd, std::span<std::uint64_t> words) noexcept override {
    return kernel_.Read(fd, words);
  }
  std::optional<std::uint64_t> Id(int fd) noexcept override { return kernel_.Id(fd); }
  const perf_event_mmap_page* Map(int fd) noexcept override { return kernel_.Map(fd); }
  void Unmap(const perf_event_mmap_page* page) noexcept override { kernel_.Unmap(page); }
  std::uint64_t ReadRegister(std::uint32_t counter) noexcept override {
    return kernel_.ReadRegister(counter);
  }
  std::uint64_t ReadTicks() noexcept override { return kernel_.ReadTicks(); }
  std::int64_t MonotonicNs() noexcept override { return kernel_.MonotonicNs(); }
  std::vector<std::string> ListFolder(const std::string& path) override {
    return kernel_.ListFolder(path);
  }
  std::optional<std::string> ReadFile(const std::string& path) override {
    return kernel_.ReadFile(path);
  }

 private:
  pmu::Kernel& kernel_;
  bool may_open_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_DESCRIPTORS_H_
