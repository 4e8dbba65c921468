// What every subcommand shares. Each is one file with an Add function, and one line in main.cc.

#ifndef DWELL_CLI_COMMAND_H_
#define DWELL_CLI_COMMAND_H_

#include <CLI/App.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace dwell::cli {

inline constexpr int kFailure = 1;
inline constexpr int kBadUsage = 2;
inline constexpr int kLimitBreached = 3;

// Ends the program with a message on stderr, if there is one.
struct Exit : std::runtime_error {
  explicit Exit(const std::string& message, int exit_code = kFailure)
      : runtime_error(message), code(exit_code) {}

  int code;
};

inline void Require(const absl::Status& status) {
  if (!status.ok()) throw Exit(std::string(status.message()));
}

template <typename T>
T Require(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

// A line on stderr.
void Warn(std::string_view message);

// Adds a subcommand whose flags are a `Command`'s members. It has Define(CLI::App&) and Run().
template <typename Command>
void AddCommand(CLI::App& parent, const std::string& name, const std::string& description) {
  const auto command = std::make_shared<Command>();
  CLI::App* app = parent.add_subcommand(name, description);
  command->Define(*app);
  app->callback([command] { command->Run(); });
}

// An option such as --for 30s.
CLI::Option* AddDuration(CLI::App& app, const std::string& name,
                         std::optional<std::chrono::nanoseconds>& value,
                         const std::string& description);

// Calls `write` on the file, or on stdout for "-".
void WriteFile(const std::string& path, const std::function<void(std::ostream&)>& write);

void AddReport(CLI::App& app);
void AddShow(CLI::App& app);
void AddDiff(CLI::App& app);
void AddTimeline(CLI::App& app);
void AddHotspots(CLI::App& app);
void AddExport(CLI::App& app);
void AddRecover(CLI::App& app);
void AddDump(CLI::App& app);
void AddMode(CLI::App& app);
void AddSet(CLI::App& app);
void AddStats(CLI::App& app);
void AddTop(CLI::App& app);
void AddServe(CLI::App& app);
void AddDoctor(CLI::App& app);
void AddPmu(CLI::App& app);
void AddRun(CLI::App& app);

}  // namespace dwell::cli

#endif  // DWELL_CLI_COMMAND_H_
