#include "telemetry/outside/shared_segment.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "dwell/options.h"

namespace dwell::outside {
namespace {

using internal::Descriptor;
using internal::Purpose;

// Anyone can send to the socket, and must not keep the observer from its other work.
constexpr int kRequestsAtOnce = 64;

void SendDescriptor(int socket, sockaddr_un to, socklen_t to_size, int fd) {
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {};
  msghdr message{.msg_name = &to,
                 .msg_namelen = to_size,
                 .msg_control = control,
                 .msg_controllen = sizeof control};
  cmsghdr& part = *CMSG_FIRSTHDR(&message);
  part.cmsg_len = CMSG_LEN(sizeof fd);
  part.cmsg_level = SOL_SOCKET;
  part.cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(&part), &fd, sizeof fd);
  sendmsg(socket, &message, MSG_NOSIGNAL);
}

}  // namespace

absl::StatusOr<std::unique_ptr<SharedSegment>> SharedSegment::Make(std::size_t most_bytes,
                                                                   std::size_t history_bytes) {
  auto shared = std::make_unique<SharedSegment>();
  const std::size_t added_bytes =
      history_bytes - std::min<std::size_t>(history_bytes, Options::Recorder().bytes);
  const std::size_t size =
      std::clamp(most_bytes, 2 * internal::Segment::kFirstFreeByte, kLargestBytes + added_bytes);
  shared->file_ =
      Descriptor(memfd_create("dwell", MFD_CLOEXEC | MFD_ALLOW_SEALING), Purpose::kService);
  const int fd = shared->file_.get();
  struct stat file {};
  void* base = MAP_FAILED;
  // Without the seals, one process could shrink the file, and so crash all the others.
  if (fd < 0 || ftruncate(fd, static_cast<off_t>(size)) != 0 ||
      fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 ||
      fstat(fd, &file) != 0 ||
      (base = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) == MAP_FAILED) {
    return absl::ResourceExhaustedError(
        fmt::format("cannot make {} MiB of shared memory: {}", size >> 20, std::strerror(errno)));
  }
  shared->segment_ = internal::Segment(base, size);
  shared->segment_.Format();
  shared->segment_.MakeHistoryPool(history_bytes);
  shared->device_ = file.st_dev;
  shared->address_ = {static_cast<std::uint64_t>(getpid()), static_cast<std::uint64_t>(fd),
                      file.st_ino};
  shared->OpenSocket();
  return shared;
}

void SharedSegment::OpenSocket() {
  if (getentropy(&address_.socket_name, sizeof address_.socket_name) != 0 ||
      getentropy(&address_.secret, sizeof address_.secret) != 0) {
    return;
  }
  socket_ = Descriptor(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                       Purpose::kService);
  sockaddr_un name{};
  const socklen_t size = address_.FillSocketAddress(name);
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&name), size) != 0) socket_.Close();
}

std::string SharedSegment::AddressText() const {
  return fmt::format("{:x}:{:x}:{:x}:{:x}:{:x}:", address_.pid, address_.fd, address_.inode,
                     address_.socket_name, address_.secret);
}

void SharedSegment::AnswerRequests() const {
  for (int i = 0; i < kRequestsAtOnce; ++i) {
    std::uint64_t secret = 0;
    sockaddr_un from{};
    socklen_t from_size = sizeof from;
    const ssize_t size = recvfrom(socket_.get(), &secret, sizeof secret, 0,
                                  reinterpret_cast<sockaddr*>(&from), &from_size);
    if (size < 0) return;
    if (size != sizeof secret || secret != address_.secret) continue;
    // Opened anew, since a lock belongs to an opening and each process takes its own.
    const Descriptor fresh(
        open(fmt::format("/proc/self/fd/{}", file_.get()).c_str(), O_RDWR | O_CLOEXEC),
        Purpose::kService);
    SendDescriptor(socket_.get(), from, from_size, fresh ? fresh.get() : file_.get());
  }
}

bool SharedSegment::IsAnyProcessAttached() const {
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(file_.get(), LOCK_UN);
  return false;
}

}  // namespace dwell::outside
