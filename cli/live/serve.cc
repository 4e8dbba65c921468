#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "absl/strings/numbers.h"
#include "cli/live/daemon_options.h"
#include "cli/live/metrics/server.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

struct ServeCommand {
  void Define(CLI::App& app) {
    app.add_option("--socket", sockets,
                   "Each daemon's control socket. Its `daemon` label is NAME, or else the path. "
                   "Without it $DWELL_SOCKET, or dwell.sock")
        ->type_name("[NAME=]PATH");
    app.add_option("--listen", address, "Port 0 takes any that is free")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    app.add_flag("--keys", options.with_keys,
                 "Also serve the heaviest keys, up to 64 of each type");
    AddPeriod(app, "--timeout", timeout, "A daemon that takes longer to answer counts as down");
  }

  void ChooseAddress() {
    const std::size_t colon = address.rfind(':');
    if (colon == std::string::npos || colon == 0 ||
        !absl::SimpleAtoi(address.substr(colon + 1), &options.port) || options.port < 0 ||
        options.port > 65535) {
      throw Exit("--listen " + format::Quoted(address) + " is not like 127.0.0.1:9464 or [::1]:0",
                 kBadUsage);
    }
    const std::string host = address.substr(0, colon);
    const bool bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
    options.host = bracketed ? host.substr(1, host.size() - 2) : host;
    options.on_listening = [host](int port) {
      std::cout << "http://" << host << ':' << port << "/metrics\n" << std::flush;
    };
  }

  void AddTarget(const std::string& name, const std::string& path) {
    const std::string label = format::Printable(name);
    if (label.empty() || path.empty()) throw Exit("--socket needs PATH or NAME=PATH", kBadUsage);
    if (std::ranges::count(options.targets, label, &live::Target::label) > 0) {
      throw Exit("two daemons would have the label " + format::Quoted(name), kBadUsage);
    }
    options.targets.push_back({label, {path, timeout}});
  }

  void Run() {
    ChooseAddress();
    if (sockets.empty()) AddTarget(DefaultSocket(), DefaultSocket());
    for (const std::string& socket : sockets) {
      // An = after a slash is part of the path.
      const std::size_t mark = socket.find_first_of("=/");
      const bool named = mark != std::string::npos && socket[mark] == '=';
      AddTarget(named ? socket.substr(0, mark) : socket, named ? socket.substr(mark + 1) : socket);
    }
    options.on_change = Warn;
    // There is nothing to save. A container's first process ignores signals that have no handler.
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { std::_Exit(0); });
    Require(live::ServeMetrics(options));
  }

  std::vector<std::string> sockets;
  std::string address = "127.0.0.1:9464";
  std::chrono::nanoseconds timeout = std::chrono::seconds(2);
  live::ServerOptions options;
};

}  // namespace

void AddServe(CLI::App& app) {
  AddCommand<ServeCommand>(app, "serve", "Serve running daemons' metrics to Prometheus");
}

}  // namespace dwell::cli
