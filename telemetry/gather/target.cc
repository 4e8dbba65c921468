#include "telemetry/gather/target.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dwell::internal {

std::optional<Peer> Target::PeerOf(int fd) const {
  constexpr std::string_view kBefore = "socket:[";
  const std::string link = ReadProcLink(fmt::format("fd/{}", fd)).value_or("");
  if (!link.starts_with(kBefore)) return std::nullopt;
  const std::string inode = link.substr(kBefore.size(), link.size() - kBefore.size() - 1);
  for (const char* table : {"net/tcp", "net/tcp6"}) {
    if (std::optional<Peer> peer = PeerInTcpTable(ReadProcFile(table).value_or(""), inode))
      return peer;
  }
  // A write to a Unix socket waits for nothing else.
  if (ReadProcFile("net/unix").value_or("").find(" " + inode) != std::string::npos)
    return Peer{"a Unix socket", /*is_not_reading=*/true};
  return std::nullopt;
}

std::shared_ptr<const ModuleMap> Target::Modules() const {
  const MutexLock lock(mutex_);
  return modules_;
}

void Target::SetModules(ModuleMap modules) {
  std::shared_ptr<const ModuleMap> other = std::make_shared<ModuleMap>(std::move(modules));
  const MutexLock lock(mutex_);
  modules_.swap(other);
}

// Reading the map holds up a process that is changing it, so a storm of stalls shares one reading.
void Target::RefreshModules() {
  const auto now = std::chrono::steady_clock::now();
  if (now - modules_read_at_ < std::chrono::seconds(1)) return;
  if (std::optional<ModuleMap> modules = ReadModules()) SetModules(*std::move(modules));
  modules_read_at_ = now;
}

void Target::RefreshCompiledCode() {
  struct stat process {};
  if (stat(ProcPath("").c_str(), &process) != 0) return;
  const std::string path =
      ProcPath(fmt::format("root/tmp/perf-{}.map", pid_ == kSelf ? getpid() : pid_));
  const MutexLock lock(mutex_);
  compiled_code_.Follow(path, process.st_uid);
}

std::string Target::NameOfCompiledCode(std::uint64_t address) const {
  const MutexLock lock(mutex_);
  return compiled_code_.NameAt(address);
}

}  // namespace dwell::internal
