// dwell export: slow flows and events as OpenTelemetry spans.

#include <fmt/core.h>

#include <csignal>
#include <deque>
#include <filesystem>
#include <iostream>
#include <thread>

#include "cli/command.h"
#include "cli/export/follower.h"
#include "cli/export/otlp_client.h"
#include "cli/logs/log_input.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

// Well within what receivers take by default.
constexpr std::size_t kSpansInRequest = 512;
constexpr std::size_t kBytesInRequest = 1 << 20;
constexpr std::chrono::milliseconds kBetweenLooks{200};

volatile std::sig_atomic_t export_is_stopping = 0;

// False if it was told to stop.
bool Pause(std::chrono::nanoseconds time) {
  for (; time.count() > 0 && export_is_stopping == 0; time -= kBetweenLooks)
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(time, kBetweenLooks));
  return export_is_stopping == 0;
}

struct ExportCommand {
  void Define(CLI::App& app) {
    input.DefineLogs(app);
    app.add_flag("--otlp")->description("As OTLP spans, in JSON")->required();
    app.add_option("-o,--output,--endpoint", output,
                   "A file, - for stdout, or a receiver such as http://127.0.0.1:4318")
        ->type_name("FILE|URL")
        ->capture_default_str();
    app.add_flag("-f,--follow", follows, "Go on as the logs grow, until SIGINT or SIGTERM");
    app.add_option("--service", service, "The spans' service.name. Without it, the program's name")
        ->type_name("NAME");
    app.add_option("--header", headers, "An HTTP header for the receiver")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    AddDuration(app, "--retry-for", retry_for, "How long to go on trying one request (1m)");
  }

  void Flush() {
    const std::vector<review::OtlpSpans::Span> batch = spans->Take();
    if (batch.empty()) return;
    total += batch.size();
    if (!client) {
      if (!(*file << review::OtlpSpans::Request(batch) << '\n' << std::flush))
        throw Exit("cannot write to " + format::Printable(output));
      return;
    }
    lost += client->Send(batch);
    // A follower has a later chance with later spans.
    if (client->gave_up() && !follows)
      throw Exit(fmt::format("gave up, after the receiver had taken {}",
                             review::Plural(total - lost, "span")));
  }

  bool Take(const review::Record& record) {
    if (review::GetIf<format::HeaderRecord>(record) != nullptr ||
        (input.filter.IsInScope(record) && input.filter.Chooses(record)))
      spans->Add(record);
    if (spans->count() >= kSpansInRequest || spans->bytes() >= kBytesInRequest) Flush();
    return export_is_stopping == 0;
  }

  void Follow() {
    for (const int number : {SIGINT, SIGTERM})
      static_cast<void>(std::signal(number, [](int /*number*/) { export_is_stopping = 1; }));
    std::deque<Follower> followers;
    for (const std::string& path : input.options.paths) {
      if (path == "-") throw Exit("--follow needs the names of files", kBadUsage);
      if (!std::filesystem::exists(path)) Warn("waiting for " + format::Printable(path));
      followers.emplace_back(path);
    }
    do {
      for (Follower& follower : followers)
        follower.ReadNew([this](const review::Record& record) { return Take(record); });
      Flush();
    } while (Pause(kBetweenLooks));
  }

  void Export() {
    spans.emplace(service);
    if (follows) return Follow();
    input.options.detail = review::Detail::kOfEvents;
    input.ReadInOrder([this](const review::Record& record) { Take(record); });
    Flush();
  }

  void Run() {
    if (output.find("://") != std::string::npos) {
      static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
      client.emplace(
          OtlpClient::Setup{output, headers, retry_for.value_or(std::chrono::minutes(1)), Pause});
      Export();
    } else {
      input.CheckOutput(output);
      WriteFile(output, [this](std::ostream& out) {
        file = &out;
        Export();
      });
    }
    if (lost > 0)
      throw Exit(fmt::format("{} of {} did not arrive", lost, review::Plural(total, "span")));
    if (output != "-" || total == 0)
      Warn(fmt::format("exported {}", review::Plural(total, "span")));
  }

  LogInput input;
  std::string output = "-";
  bool follows = false;
  std::string service;
  std::vector<std::string> headers;
  std::optional<std::chrono::nanoseconds> retry_for;

  std::optional<review::OtlpSpans> spans;
  std::optional<OtlpClient> client;
  std::ostream* file = nullptr;
  std::size_t total = 0;
  std::size_t lost = 0;
};

}  // namespace

void AddExport(CLI::App& app) {
  AddCommand<ExportCommand>(app, "export", "Slow flows and events, for OpenTelemetry");
}

}  // namespace dwell::cli
