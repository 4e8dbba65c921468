#include "telemetry/control/listener.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "telemetry/format/text.h"
#include "telemetry/os/real_os.h"
#include "telemetry/preload/observer_address.h"

namespace dwell::internal {
namespace {

constexpr int kBacklog = 64;

Descriptor NewSocket() {
  return {socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), Purpose::kService};
}

// Between its bind and its listen a socket looks stale, so daemons that start together take turns.
// Anyone can hold a folder's lock, so the wait for it is short.
Descriptor LockFolderOf(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path() / ".";
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), Purpose::kService);
  for (int attempt = 0; lock && attempt < 10 && flock(lock.get(), LOCK_EX | LOCK_NB) != 0;
       ++attempt) {
    RealOs().Sleep(std::chrono::microseconds(500));
  }
  return lock;
}

// Under `dwell run`, a host that embeds dwell takes the socket over from the observer outside it.
bool LeadsToOutsideObserver(int connection) {
  preload::ObserverAddress observer;
  ucred peer{};
  socklen_t size = sizeof peer;
  return observer.ReadFromVariable() &&
         getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         static_cast<std::uint64_t>(peer.pid) == observer.pid;
}

}  // namespace

absl::Status Listener::Open(const std::string& path) {
  const std::lock_guard lock(mutex_);
  absl::Status status = Listen(path);
  if (status.ok()) path_ = AbsolutePath(path);
  return status;
}

absl::Status Listener::Listen(const std::string& path) {
  const auto failure = [&path](std::string_view cause,
                               absl::StatusCode code = absl::StatusCode::kUnavailable) {
    return absl::Status(code, fmt::format("cannot listen on the control socket {}: {}",
                                          format::Printable(path), cause));
  };
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return failure(fmt::format("a socket's path may have {} bytes", sizeof address.sun_path - 1));
  }
  path.copy(address.sun_path, path.size());
  const auto* name = reinterpret_cast<const sockaddr*>(&address);

  const Descriptor turn = LockFolderOf(path);
  struct stat file {};
  if (lstat(path.c_str(), &file) == 0) {
    if (!S_ISSOCK(file.st_mode)) return failure("a file that is not a socket is there");
    const Descriptor probe = NewSocket();
    if (connect(probe.get(), name, sizeof address) == 0 ? !LeadsToOutsideObserver(probe.get())
                                                        : errno != ECONNREFUSED) {
      return failure("another process is using it", absl::StatusCode::kAlreadyExists);
    }
    unlink(path.c_str());
  }
  // The file takes its mode from the socket, so it is never open to others, whatever the umask.
  Descriptor fresh = NewSocket();
  if (!fresh || fchmod(fresh.get(), S_IRUSR | S_IWUSR) != 0 ||
      bind(fresh.get(), name, sizeof address) != 0 || listen(fresh.get(), kBacklog) != 0 ||
      lstat(path.c_str(), &file) != 0) {
    return failure(std::generic_category().message(fresh ? errno : EMFILE));
  }
  socket_ = std::move(fresh);
  inode_ = file.st_ino;
  owner_ = file.st_uid;
  return absl::OkStatus();
}

int Listener::Refresh() {
  const std::lock_guard lock(mutex_);
  if (!socket_.IsStillOurs()) socket_.Close();
  if (!socket_ && !path_.empty()) Listen(path_).IgnoreError();
  return socket_.get();
}

Descriptor Listener::Accept() {
  const std::lock_guard lock(mutex_);
  while (socket_.IsStillOurs()) {
    Descriptor client(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK),
                      Purpose::kService);
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!client || getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) break;
    if (peer.uid == 0 || peer.uid == owner_ || peer.uid == geteuid()) return client;
  }
  return {};
}

void Listener::Close() {
  const std::lock_guard lock(mutex_);
  if (struct stat file{};
      lstat(path_.c_str(), &file) == 0 && S_ISSOCK(file.st_mode) && file.st_ino == inode_) {
    unlink(path_.c_str());
  }
  path_.clear();
  if (socket_.IsStillOurs()) shutdown(socket_.get(), SHUT_RDWR);
}

}  // namespace dwell::internal
