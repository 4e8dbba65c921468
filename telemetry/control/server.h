// Serves the control socket's clients side by side, on a thread of its own, and never blocks on
// one.

#ifndef DWELL_TELEMETRY_CONTROL_SERVER_H_
#define DWELL_TELEMETRY_CONTROL_SERVER_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <deque>
#include <string>

#include "telemetry/control/commands.h"
#include "telemetry/control/listener.h"

namespace dwell::internal {

class ControlServer {
 public:
  static constexpr std::size_t kMaxClients = 16;
  static constexpr std::chrono::seconds kLongestExchange{5};

  ControlServer(const RunSetup& setup, RunState& state, Commands::Hooks hooks)
      : commands_(setup, state, std::move(hooks)), budget_(state.budget) {}

  absl::Status Open(const std::string& path) { return listener_.Open(path); }

  // Waits at most `longest` for clients, and serves them as far as they are ready.
  void Round(std::chrono::nanoseconds longest) noexcept;
  void DropClients() noexcept;

  // Safe from any thread.
  void Close();

 private:
  struct Client {
    Descriptor socket;
    std::chrono::steady_clock::time_point deadline;
    std::string request;
    std::string reply;
    std::size_t sent = 0;
  };

  void Serve(std::chrono::nanoseconds longest);
  void Admit();
  // Unread replies count against the memory limit. Past it, the oldest clients are dropped.
  void ChargeReplies() noexcept;
  // Whether there is more to do for this client.
  bool Advance(Client& client);

  Commands commands_;
  MemoryBudget& budget_;
  std::size_t charged_bytes_ = 0;
  Listener listener_;
  std::deque<Client> clients_;  // Oldest first.
  std::atomic<bool> closed_{false};
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_CONTROL_SERVER_H_
