#include "telemetry/control/server.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <vector>

#include "telemetry/os/real_os.h"

namespace dwell::internal {
namespace {

constexpr std::chrono::milliseconds kRestWithoutDescriptors{20};

}  // namespace

void ControlServer::Round(std::chrono::nanoseconds longest) noexcept {
  try {
    Serve(longest);
    ChargeReplies();
  } catch (const std::bad_alloc&) {
    DropClients();
    RealOs().Sleep(kRestWithoutDescriptors);
  }
}

void ControlServer::DropClients() noexcept {
  clients_.clear();
  ChargeReplies();
}

void ControlServer::ChargeReplies() noexcept {
  std::size_t bytes = 0;
  for (auto client = clients_.rbegin(); client != clients_.rend(); ++client) {
    if (bytes > 0 && !client->reply.empty() && bytes + client->reply.size() > budget_.limit() / 8) {
      client->socket.Close();
      client->reply = std::string();
      client->reply.shrink_to_fit();
    }
    bytes += client->reply.size();
  }
  budget_.Take(bytes);
  budget_.Give(std::exchange(charged_bytes_, bytes));
}

void ControlServer::Serve(std::chrono::nanoseconds longest) {
  using std::chrono::steady_clock;
  longest = std::min(longest, commands_.EndTimedModes().value_or(longest));
  std::vector<pollfd> waits = {{listener_.Refresh(), POLLIN, 0}};
  for (const Client& client : clients_) {
    waits.push_back(
        {client.socket.get(), client.reply.empty() ? short{POLLIN} : short{POLLOUT}, 0});
    longest = std::min(longest, client.deadline - steady_clock::now());
  }
  const auto wait_ms = std::chrono::ceil<std::chrono::milliseconds>(longest).count();
  poll(waits.data(), waits.size(), std::max(static_cast<int>(wait_ms), 0));
  if (closed_.load()) return;

  for (std::size_t i = 0; i < clients_.size(); ++i) {
    Client& client = clients_[i];
    if ((waits[i + 1].revents != 0 && !Advance(client)) || steady_clock::now() >= client.deadline) {
      client.socket.Close();
    }
    ChargeReplies();
  }
  std::erase_if(clients_, [](const Client& client) { return !client.socket; });
  if (waits[0].revents != 0) Admit();
}

void ControlServer::Admit() {
  Client client{listener_.Accept(), std::chrono::steady_clock::now() + kLongestExchange};
  // A client that could not be accepted keeps the socket readable.
  if (!client.socket) return RealOs().Sleep(kRestWithoutDescriptors);
  if (!Advance(client)) return;
  if (clients_.size() == kMaxClients) clients_.pop_front();
  clients_.push_back(std::move(client));
}

bool ControlServer::Advance(Client& client) {
  if (client.reply.empty()) {
    char bytes[kMaxRequestBytes + 1];
    if (!client.socket.IsStillOurs()) return false;
    const ssize_t size = recv(client.socket.get(), bytes, sizeof bytes, MSG_DONTWAIT);
    if (size < 0) return errno == EAGAIN;
    client.request.append(bytes, size);
    const std::size_t end = client.request.find('\n');
    if (size > 0 && end == std::string::npos && client.request.size() <= kMaxRequestBytes)
      return true;
    client.reply = commands_.Answer(std::string_view(client.request).substr(0, end));
  }
  if (!client.socket.IsStillOurs()) return false;
  const ssize_t size = send(client.socket.get(), client.reply.data() + client.sent,
                            client.reply.size() - client.sent, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size < 0) return errno == EAGAIN;
  return (client.sent += size) < client.reply.size();
}

void ControlServer::Close() {
  closed_.store(true);
  listener_.Close();
}

}  // namespace dwell::internal
