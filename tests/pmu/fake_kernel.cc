#include "tests/pmu/fake_kernel.h"

#include <cerrno>
#include <stdexcept>

namespace dwell::pmu {
namespace {

constexpr char kFakePmus[] = "/sys/bus/event_source/devices";

}  // namespace

void FakeKernel::Run(std::uint64_t ns) {
  now_ns += static_cast<std::int64_t>(ns);
  for (const auto& [fd, event] : events) {
    if (event.enabled) RunGroup(fd, ns);
  }
}

void FakeKernel::RunGroup(int leader, std::uint64_t ns) {
  const perf_event_attr& attr = events.at(leader).attr;
  const double part = attr.type == PERF_TYPE_SOFTWARE     ? 1
                      : GroupSize(leader) > free_counters ? 0
                                                          : share(attr);
  const auto running_ns = static_cast<std::uint64_t>(static_cast<double>(ns) * part);
  for (auto& [fd, event] : events) {
    if (event.leader != leader || (fd != leader && event.attr.disabled)) continue;
    event.enabled_ns += ns;
    event.running_ns += running_ns;
    event.count += running_ns * rate(event.attr);
  }
}

void FakeKernel::AddPmu(const std::string& name,
                        const std::map<std::string, std::string>& contents) {
  pmus_.push_back(name);
  const std::string folder = std::string(kFakePmus) + '/' + name + '/';
  for (const auto& [file, text] : contents) files[folder + file] = text + '\n';
}

FakeKernel::Event& FakeKernel::Find(std::uint64_t config) {
  for (auto& [fd, event] : events) {
    if (event.attr.config == config) return event;
  }
  throw std::out_of_range("no such event is open");
}

std::size_t FakeKernel::GroupSize(int leader) const {
  std::size_t size = 0;
  for (const auto& [fd, event] : events) size += event.leader == leader ? 1 : 0;
  return size;
}

int FakeKernel::Open(const perf_event_attr& attr, int tid, int group_fd) noexcept {
  if (const int error = refuse ? refuse(attr, group_fd < 0 ? nullptr : &events.at(group_fd)) : 0) {
    return -error;
  }
  if (attr.type != PERF_TYPE_SOFTWARE && GroupSize(group_fd) >= counters) return -EINVAL;
  const int fd = next_fd_++;
  events.emplace(fd, Event{attr, group_fd < 0 ? fd : group_fd, tid});
  return fd;
}

int FakeKernel::Enable(int fd) noexcept {
  events.at(fd).enabled = true;
  RunGroup(fd, 1000);
  return 0;
}

int FakeKernel::Read(int fd, std::span<std::uint64_t> words) noexcept {
  ++reads;
  if (ns_per_read != 0) Run(ns_per_read);
  if (!events.contains(fd)) return -EBADF;
  if (words.size() < 3 + GroupSize(fd)) return -ENOSPC;
  int size = 0;
  words[size++] = GroupSize(fd);
  words[size++] = events.at(fd).enabled_ns;
  words[size++] = events.at(fd).running_ns;
  for (const auto& [member, event] : events) {
    if (event.leader == fd) words[size++] = event.count;
  }
  return size;
}

std::optional<std::uint64_t> FakeKernel::Id(int fd) noexcept {
  return events.contains(fd) ? std::optional<std::uint64_t>(fd) : std::nullopt;
}

const perf_event_mmap_page* FakeKernel::Map(int fd) noexcept {
  if (!allow_maps) return nullptr;
  ++maps;
  return &events.at(fd).page;
}

std::optional<std::string> FakeKernel::ReadFile(const std::string& path) {
  return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
}

std::vector<std::string> FakeKernel::ListFolder(const std::string& path) {
  return path == kFakePmus ? pmus_ : std::vector<std::string>();
}

}  // namespace dwell::pmu
