#include "telemetry/recovery/restart.h"

#include <fmt/core.h>

#include "telemetry/format/text.h"
#include "telemetry/os/background_thread.h"
#include "telemetry/sink/outputs.h"

namespace dwell::internal {
namespace {

// Start may be the only chance to save a crash's evidence, so it waits longer than Stop would.
constexpr std::chrono::seconds kLeastTimeToWrite{2};

// A dead run's way into the log. A thread that is stuck in a write keeps it alive.
struct Delivery {
  explicit Delivery(const RunSetup& setup)
      : os(setup.os),
        outputs(setup.options, os,
                {.headers = [this] { return has_header ? moments.header : ""; },
                 .keeps_waiting = [this] { return !is_abandoned.load(); }},
                [] {}) {}

  void Write() noexcept try {
    bool is_whole = outputs.WriteRecord(moments.header) > 0;
    has_header = true;
    if (!moments.dump_name.empty()) {
      const absl::Status status =
          outputs.dump_folder().Write(os, moments.dump_name, moments.dump, "", "");
      if (!status.ok()) outputs.Say(std::string(status.message()));
    }
    for (const std::string& line : moments.lines)
      is_whole = is_whole && !is_abandoned.load() && outputs.WriteRecord(line) > 0;
    if (!is_abandoned.load()) outputs.Say("the last run: " + moments.sentence);
    is_written.store(is_whole);
  } catch (const std::bad_alloc&) {
    is_written.store(false);
  }

  Os& os;
  Outputs outputs;
  LastMoments moments;
  bool has_header = false;
  std::atomic<bool> is_written{false};
  std::atomic<bool> is_abandoned{false};
};

// On a thread of dwell's, so that the host gets no SIGPIPE and a blocked log cannot hold it up.
bool Deliver(const RunSetup& setup, const std::shared_ptr<Delivery>& delivery) {
  if (!setup.options.environment.threads) {
    delivery->Write();
    return delivery->is_written.load();
  }
  BackgroundThread thread;
  if (!thread.Start("dwell-log", setup.placement, setup.allowed, [delivery] { delivery->Write(); })
           .ok())
    return false;
  const std::chrono::nanoseconds patience =
      std::max<std::chrono::nanoseconds>(setup.options.limits.stop_deadline, kLeastTimeToWrite);
  delivery->is_abandoned.store(!thread.Join(std::chrono::steady_clock::now() + patience));
  return delivery->is_written.load();
}

absl::StatusOr<RecorderFile> TakeOver(RunSetup& setup) {
  const std::string& path = setup.options.recorder.path;
  absl::StatusOr<RecorderFile> file = RecorderFile::Claim(path);
  if (!file.ok() || file->was_empty()) return file;

  const auto delivery = std::make_shared<Delivery>(setup);
  if (absl::Status status = delivery->outputs.Open(); !status.ok()) return status;
  RecoveryOptions options;
  if (const DumpFolder& folder = delivery->outputs.dump_folder()) {
    options = {[&folder](std::string_view run) { return folder.NameOf(run, DumpFolder::kLast); },
               folder.largest_dump_bytes()};
  }
  absl::StatusOr<LastMoments> moments = file->Recover(options);
  const auto tell = [&](std::string_view text) {
    setup.notices.push_back(
        fmt::format("the last run's recorder file {}: {}", format::Printable(path), text));
  };
  if (moments.ok()) {
    for (const std::string& warning : moments->warnings) tell(warning);
    delivery->moments = *std::move(moments);
    if (!Deliver(setup, delivery))
      return absl::UnavailableError("it holds a crash that the log could not take");
  } else if (!absl::IsNotFound(moments.status())) {
    // Only one is kept, since tmpfs is memory.
    const std::string aside = path + ".unread";
    const bool is_kept = file->MoveTo(aside);
    tell(fmt::format("{}; {}", std::string(moments.status().message()),
                     is_kept ? "it is now " + format::Printable(aside) : "it is being reused"));
    if (is_kept) return RecorderFile::Claim(path);
  }
  return file;
}

}  // namespace

std::optional<RecorderFile> TakeOverRecorderFile(RunSetup& setup) {
  absl::StatusOr<RecorderFile> file = absl::ResourceExhaustedError("memory ran out in reading it");
  try {
    file = TakeOver(setup);
  } catch (const std::bad_alloc&) {
    // The notice below says so.
  }
  const absl::Status status = file.ok() ? file->Clear() : file.status();
  if (status.ok()) return *std::move(file);
  setup.notices.push_back(InMemoryNotice(setup, std::string(status.message())));
  return std::nullopt;
}

std::string InMemoryNotice(const RunSetup& setup, std::string_view cause) {
  return fmt::format("cannot record in {}: {}. Recording goes on in memory, which a crash loses",
                     format::Printable(setup.options.recorder.path), cause);
}

}  // namespace dwell::internal
