#include "telemetry/outside/other_process.h"
#include "telemetry/format/text.h"
#include "telemetry/os/allowed_calls.h"
#include "telemetry/outside/socket_peer.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

namespace dwell::outside {
namespace {

using internal::DescriptorKind;
using internal::ModuleMap;

constexpr int kNoSuchPid = INT_MAX - 1;

constexpr std::size_t kMaxModules = 1024;

}  // namespace

std::unique_ptr<OtherProcess> OtherProcess::Find(Os& os, int pid, const SharedSegment& shared,
                                                 Launch launch, MappedFiles& files,
                                                 internal::MemoryBudget& budget,
                                                 const std::string& program) {
  MemoryMap map(pid);
  const std::optional<ProcessStat> stat = ProcessStat::Read(pid);
  const std::vector<Mapping> mappings = map.Read();
  const bool has_segment = std::any_of(mappings.begin(), mappings.end(), [&](const Mapping& each) {
    return shared.Is(each.device, each.inode);
  });
  // The map of a process whose first thread has ended reads as empty. Where the map is closed to
  // the observer, so is all else that is private.
  const bool is_unreadable = map.was_refused() || (stat && stat->state == 'Z');
  const bool is_ours = stat && launch.MayHaveLedTo(pid, *stat) && (has_segment || is_unreadable);

  auto process = is_ours ? std::make_unique<OtherProcess>(os, pid, stat->started_at, std::move(map),
                                                          files, budget, program)
                         : std::make_unique<OtherProcess>(os, kNoSuchPid, 0, MemoryMap(kNoSuchPid),
                                                          files, budget, program);
  // Now, since it may be gone by the time of its first record.
  if (is_ours) process->SetModules(process->ModulesIn(mappings));
  return process;
}

// The map first: a process lets go of its memory after it begins to exit, and before it is a
// zombie.
OtherProcess::State OtherProcess::Look() const {
  const bool has_its_memory = map_.IsInUse();
  const std::optional<ProcessStat> stat = ProcessStat::Read(pid());
  if (!stat || stat->started_at != started_at_) return State::kGone;
  if (stat->has_ended()) return State::kZombie;
  if (has_its_memory || !map_.is_open()) return State::kRunning;
  return stat->is_exiting ? State::kZombie : State::kReplaced;
}

bool OtherProcess::HasThread(int tid) const {
  const std::optional<ProcessStat> thread = ProcessStat::Read(pid(), tid);
  return thread && !thread->is_exiting && Look() == State::kRunning;
}

// By the link's text, since following it could wait for a file system.
DescriptorKind OtherProcess::KindOf(int fd) const {
  char text[32];
  const ssize_t size =
      readlink(fmt::format("/proc/{}/fd/{}", pid(), fd).c_str(), text, sizeof text);
  if (size < 0 && errno == ENOENT) return DescriptorKind::kUnknown;
  const std::string_view link(text, std::max<ssize_t>(size, 0));
  if (link.starts_with("socket:")) return DescriptorKind::kSocket;
  if (link.starts_with("pipe:")) return DescriptorKind::kPipe;
  if (link == "anon_inode:[eventpoll]") return DescriptorKind::kEpoll;
  return link.starts_with("anon_inode:") ? DescriptorKind::kEvent : DescriptorKind::kFile;
}

void OtherProcess::OpenPidfd() {
  pidfd_ = {static_cast<int>(syscall(internal::kPidfdOpenCall, pid(), 0)),
            internal::Purpose::kService};
  if (Look() == State::kGone) pidfd_.Close();
}

bool OtherProcess::HasBlockedSignalPending(int tid) const {
  const std::string status = ReadProcFile(fmt::format("task/{}/status", tid)).value_or("");
  const auto mask = [&status](std::string_view key) {
    const std::size_t at = status.find(key);
    return at == status.npos ? UINT64_MAX
                             : std::strtoull(status.c_str() + at + key.size(), nullptr, 16);
  };
  return ((mask("\nSigPnd:") | mask("\nShdPnd:")) & mask("\nSigBlk:")) != 0;
}

// It polls a copy of each, which takes no event and is closed at once.
//
// The exception is a signalfd within an epoll set. That is ready only for the process that has the
// signal, so a poll from here would drop it from the set's ready list. The shim tells of those that
// it sees made, and a pending signal gives any other away.
std::optional<bool> OtherProcess::IsAnyReadable(std::span<const int> descriptors, bool are_epoll,
                                                int tid) const {
  if (!pidfd_ || (are_epoll && HasBlockedSignalPending(tid))) return std::nullopt;
  for (const int fd : descriptors) {
    // Another thread may have closed it, and a file that has taken its number is always ready.
    const DescriptorKind kind = KindOf(fd);
    if (kind == DescriptorKind::kUnknown) continue;
    const internal::Descriptor copy = CopyOf(fd);
    if (!copy && errno != EBADF) return std::nullopt;
    const bool is_as_expected =
        copy && (are_epoll ? kind == DescriptorKind::kEpoll : kind != DescriptorKind::kFile);
    pollfd entry{copy.get(), POLLIN, 0};
    if (is_as_expected && poll(&entry, 1, 0) == 1 && (entry.revents & POLLIN) != 0) return true;
  }
  return false;
}

internal::Descriptor OtherProcess::CopyOf(int fd) const {
  return {static_cast<int>(syscall(internal::kPidfdGetfdCall, pidfd_.get(), fd, 0)),
          internal::Purpose::kService};
}

// The copy is closed at once, since it would hold off the peer's EOF.
std::optional<internal::Peer> OtherProcess::PeerOf(int fd) const {
  if (pidfd_ && KindOf(fd) == DescriptorKind::kSocket) {
    if (const internal::Descriptor copy = CopyOf(fd)) return PeerOfSocket(copy.get());
  }
  return Target::PeerOf(fd);
}

ModuleMap OtherProcess::ModulesIn(const std::vector<Mapping>& mappings) {
  std::vector<ModuleMap::Module> modules;
  const std::string executable = ReadProcLink("exe").value_or("");
  std::uint64_t file_begin = 0;
  for (const Mapping& mapping : mappings) {
    if (mapping.file_offset == 0) file_begin = mapping.begin;
    const bool is_vdso = mapping.path == "[vdso]";
    // A JIT may give its memory a name.
    if (!mapping.is_code || modules.size() == kMaxModules || mapping.path.starts_with("/memfd:") ||
        !(is_vdso || mapping.path.starts_with('/')))
      continue;
    ModuleMap::Module module{.path = std::string(format::WithoutDeletedMark(mapping.path)),
                             .bias = file_begin,
                             .code_begin = mapping.begin,
                             .code_end = mapping.end};
    if (is_vdso) {
      if (vdso_ == nullptr) vdso_ = internal::CodeFile::OfVdso(budget());
      module.file = vdso_;
    } else if (const std::shared_ptr<const MappedFile> file = files_.Open(pid(), mapping)) {
      module.build_id = file->build_id();
      module.stamp = file->stamp();
      module.bias = file->BiasOf(mapping).value_or(file_begin);
      module.file = {file, &file->Code(budget())};
    }
    if (mapping.path == executable && format::BaseName(module.path) != program_)
      module.name = program_;
    modules.push_back(std::move(module));
  }
  return ModuleMap(std::move(modules));
}

std::optional<ModuleMap> OtherProcess::ReadModules() {
  const std::vector<Mapping> mappings = map_.Read();
  if (!map_.IsInUse()) return std::nullopt;  // The reading may have been cut short.
  return ModulesIn(mappings);
}

}  // namespace dwell::outside
