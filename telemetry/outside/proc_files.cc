#include "telemetry/outside/proc_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include "telemetry/os/real_os.h"

namespace dwell::outside {
namespace {

constexpr std::size_t kLongestMap = 16 << 20;

std::optional<Mapping> ParseMapping(const std::string& line) {
  Mapping mapping;
  char permissions[5] = {};
  unsigned major = 0;
  unsigned minor = 0;
  std::uint64_t inode = 0;
  int path_at = 0;
  // The kernel wrote these numbers.
  // NOLINTNEXTLINE(cert-err34-c, bugprone-unchecked-string-to-number-conversion)
  if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
                  &mapping.begin, &mapping.end, permissions, &mapping.file_offset, &major, &minor,
                  &inode, &path_at) != 7) {
    return std::nullopt;
  }
  mapping.is_code = permissions[2] == 'x';
  mapping.device = makedev(major, minor);
  mapping.inode = inode;
  mapping.path = line.substr(path_at);
  return mapping.path.empty() ? std::nullopt : std::optional(mapping);
}

}  // namespace

// The name is in brackets and may hold more of them. proc(5) numbers the fields after it from 3.
std::optional<ProcessStat> ProcessStat::Read(int pid, int tid) {
  const std::string text =
      internal::RealOs()
          .ReadFile(fmt::format("/proc/{}/task/{}/stat", pid, tid != 0 ? tid : pid))
          .value_or("");
  const std::size_t name_begin = text.find('(');
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos || name_begin > name_end) return std::nullopt;

  ProcessStat stat{.name = text.substr(name_begin + 1, name_end - name_begin - 1)};
  std::istringstream fields(text.substr(name_end + 2));
  const auto skip = [&fields](int count) {
    for (std::string field; count > 0; --count) fields >> field;
  };
  constexpr unsigned kExitingFlag = 4;  // The kernel's PF_EXITING.
  unsigned flags = 0;
  fields >> stat.state;
  skip(5);
  fields >> flags;
  skip(10);
  fields >> stat.threads;
  skip(1);
  fields >> stat.started_at;
  stat.is_exiting = (flags & kExitingFlag) != 0;
  return fields ? std::optional(stat) : std::nullopt;
}

Launch::Launch(int launcher_pid)
    : started_at_(ProcessStat::Read(launcher_pid).value_or(ProcessStat()).started_at) {}

bool Launch::MayHaveLedTo(int pid, const ProcessStat& stat) const {
  return stat.started_at >= started_at_ &&
         access(fmt::format("/proc/self/task/{}", pid).c_str(), F_OK) != 0;
}

std::vector<int> ChildrenOf(int pid) {
  std::vector<int> children;
  std::error_code error;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", pid), error), end;
       task != end; task.increment(error)) {
    std::istringstream list(internal::RealOs().ReadFile(task->path() / "children").value_or(""));
    for (int child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

MemoryMap::MemoryMap(int pid) {
  const int fd = open(fmt::format("/proc/{}/maps", pid).c_str(), O_RDONLY | O_CLOEXEC);
  was_refused_ = fd < 0 && (errno == EACCES || errno == EPERM);
  file_ = internal::Descriptor(fd, internal::Purpose::kService);
  if (!IsInUse()) file_.Close();
}

// The kernel stops at the first mapping, so this holds the process's lock for a moment only.
bool MemoryMap::IsInUse() const {
  char byte = 0;
  return pread(file_.get(), &byte, 1, 0) == 1;
}

std::vector<Mapping> MemoryMap::Read() const {
  std::string text;
  char piece[4096];
  for (ssize_t size = 0;
       text.size() < kLongestMap &&
       (size = pread(file_.get(), piece, sizeof piece, static_cast<off_t>(text.size()))) > 0;) {
    text.append(piece, size);
  }
  std::vector<Mapping> mappings;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (std::optional<Mapping> mapping = ParseMapping(line))
      mappings.push_back(*std::move(mapping));
  }
  return mappings;
}

}  // namespace dwell::outside
