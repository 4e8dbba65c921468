// A kernel whose counters move only when a test says so.

#ifndef DWELL_TESTS_PMU_FAKE_KERNEL_H_
#define DWELL_TESTS_PMU_FAKE_KERNEL_H_

#include <linux/perf_event.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "dwell/pmu/kernel.h"

namespace dwell::pmu {

class FakeKernel : public Kernel {
 public:
  struct Event {
    perf_event_attr attr;
    int leader;
    int tid = 0;
    bool enabled = false;
    std::uint64_t count = 0;
    std::uint64_t enabled_ns = 0;
    std::uint64_t running_ns = 0;
    perf_event_mmap_page page = {};
  };

  // Lets time pass. Each event that runs gains `rate` for each nanosecond that it is on the PMU.
  void Run(std::uint64_t ns);
  // Adds sysfs files for a PMU; a core PMU has "cpus".
  void AddPmu(const std::string& name, const std::map<std::string, std::string>& contents);
  // The first open event with this config.
  Event& Find(std::uint64_t config);

  int Open(const perf_event_attr& attr, int tid, int group_fd) noexcept override;
  int Enable(int fd) noexcept override;
  int Read(int fd, std::span<std::uint64_t> words) noexcept override;
  std::optional<std::uint64_t> Id(int fd) noexcept override;
  void Close(int fd) noexcept override { events.erase(fd); }
  const perf_event_mmap_page* Map(int fd) noexcept override;
  void Unmap(const perf_event_mmap_page*) noexcept override { --maps; }
  std::uint64_t ReadRegister(std::uint32_t counter) noexcept override { return registers(counter); }
  std::uint64_t ReadTicks() noexcept override { return ticks; }
  std::int64_t MonotonicNs() noexcept override { return now_ns; }
  std::optional<std::string> ReadFile(const std::string& path) override;
  std::vector<std::string> ListFolder(const std::string& path) override;

  // An errno, or 0. `leader` is null for a leader.
  std::function<int(const perf_event_attr&, const Event* leader)> refuse;
  std::function<std::uint64_t(const perf_event_attr&)> rate = [](const auto&) { return 1; };
  // The running share of a group, by its leader.
  std::function<double(const perf_event_attr&)> share = [](const auto&) { return 1; };
  std::function<std::uint64_t(std::uint32_t)> registers;
  std::size_t counters = 6;       // A larger hardware group does not open.
  std::size_t free_counters = 6;  // A larger one opens, and never runs.
  std::uint64_t ns_per_read = 0;  // Passes before each read, so that a trial sees time go by.
  bool allow_maps = true;
  std::uint64_t ticks = 0;
  std::int64_t now_ns = 0;
  std::map<std::string, std::string> files;

  std::map<int, Event> events;  // By descriptor.
  int reads = 0;
  int maps = 0;

 private:
  std::size_t GroupSize(int leader) const;
  void RunGroup(int leader, std::uint64_t ns);

  std::vector<std::string> pmus_;
  int next_fd_ = 100;
};

}  // namespace dwell::pmu

#endif  // DWELL_TESTS_PMU_FAKE_KERNEL_H_
