#include <filesystem>
#include <iostream>
#include <thread>

#include "cli/live/client/requests.h"
#include "cli/live/daemon_options.h"

namespace dwell::cli {
namespace {

struct DumpCommand {
  void Define(CLI::App& app) {
    app.add_option("reason", reason, "Goes into the log with the dump");
    AddEndpoint(app, daemon);
  }

  void Run() const {
    const std::string path = Require(live::RequestDump(daemon, reason));
    // So that a script can go straight on to read it.
    const auto deadline = std::chrono::steady_clock::now() + daemon.timeout;
    for (std::error_code ignored; !std::filesystem::exists(path, ignored);) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw Exit(
            "the daemon agreed to write " + path +
            ", but it cannot be seen from here; the `dump` line in its log says how it went");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    std::cout << path << '\n';
  }

  live::Endpoint daemon;
  std::string reason;
};

}  // namespace

void AddDump(CLI::App& app) {
  AddCommand<DumpCommand>(app, "dump", "Have a running daemon write every thread's recent events");
}

}  // namespace dwell::cli
