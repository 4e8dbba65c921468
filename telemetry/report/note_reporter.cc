#include "telemetry/report/note_reporter.h"

#include <fmt/core.h>

#include "absl/strings/ascii.h"
#include "telemetry/format/quantity.h"
#include "telemetry/report/run_records.h"

namespace dwell::internal {
namespace {

constexpr int kNoteBurst = 256;
constexpr int kNotesPerSecond = 20;

}  // namespace

NoteReporter::NoteReporter(ReportContext& context, DumpReporter& dumps)
    : context_(context), dumps_(dumps), tokens_(kNoteBurst, kNotesPerSecond) {}

void NoteReporter::Round() {
  Processes& processes = context_.state.processes;
  processes.CountForOldest(format::HealthCounter::kLinesDropped,
                           context_.scanner.stuck_dropped.exchange(0));
  // Only an embedded host posts any.
  if (context_.setup.place != RunSetup::Place::kEmbedded) return;
  NoteQueue& notes = context_.state.segment.header().notes;
  Note note{};
  for (std::size_t i = 0; i < NoteQueue::kCapacity && notes.Take(note); ++i)
    Take(note, notes.front() - 1);
}

void NoteReporter::Take(const Note& note, std::uint64_t number) {
  if (note.kind == Note::Kind::kDumpRequest)
    return void(dumps_.Request(format::DumpRecord::kForRequest, note.text()));
  dumps_.KeepMark(note);
  const std::shared_ptr<WatchedProcess> process = context_.state.processes.Find(0);
  if (process == nullptr) return;
  if (note.kind != Note::Kind::kLastMark && !tokens_.Take(context_.setup.os.MonotonicNs()))
    return process->Count(format::HealthCounter::kLinesDropped);
  LogEntry entry{.lane = LogLane::kNotes};
  entry.lines = NoteLine(context_.clock, process->run_identity(), note);
  entry.when_done = [process, &notes = context_.state.segment.header().notes,
                     number](std::size_t written) {
    written > 0 ? notes.SetLogged(number) : process->Count(format::HealthCounter::kLinesDropped);
  };
  context_.log.Post(std::move(entry));
}

void NoteReporter::Write(const Note& note) {
  const std::vector<std::shared_ptr<WatchedProcess>> processes = context_.state.processes.All();
  if (processes.empty()) return;
  dumps_.KeepMark(note);
  context_.Post(processes[0], NoteLine(context_.clock, processes[0]->run_identity(), note));
}

void NoteReporter::TellOfFullFile() {
  if (told_of_full_file_ || !context_.state.segment.is_in_file() ||
      !context_.state.segment.header().file.has_overflowed())
    return;
  WriteNotice(
      "the recorder's file cannot grow, as its file system is full or it was closed; recording "
      "goes on in memory, and threads and statistics that come later may not outlive a crash");
  told_of_full_file_ = true;
}

void NoteReporter::TellOfLimit() {
  if (told_of_limit_ || context_.state.segment.header().reached_limit.load() == 0) return;
  const std::string limit = context_.setup.place == RunSetup::Place::kEmbedded
                                ? fmt::format(
                                      "limits.memory ({} MiB, enough for {} threads) is used up; "
                                      "raise it to measure everything",
                                      context_.setup.options.limits.memory_bytes >> 20,
                                      format::CountText(context_.state.shares.threads))
                                : "the memory that `dwell run` shares with the service is used up";
  const std::string text =
      limit + ". Events past it are counted as unrecorded, and slow ones still get a record";
  WriteNotice(text);
  told_of_limit_ = true;
}

void NoteReporter::WriteNotice(const std::string& text) {
  context_.Say(text);
  Write(Note::Of(Note::Kind::kMark, "dwell: " + text, Now()));
}

void NoteReporter::TellOfUnusedThresholds() {
  ModesAndThresholds unused = context_.state.settings.Current();
  const Names& names = context_.state.names;
  const auto folded = [&names](auto type) {
    return absl::AsciiStrToLower(std::string(names.Of(type)));
  };
  for (std::size_t type = 0; type < names.event_types(); ++type)
    unused.event_thresholds.erase(folded(static_cast<EventType>(type)));
  for (std::size_t type = 0; type < names.flow_types(); ++type)
    unused.flow_thresholds.erase(folded(static_cast<FlowType>(type)));
  for (const auto& [kind, thresholds] :
       {std::pair("event", &unused.event_thresholds), {"flow", &unused.flow_thresholds}}) {
    for (const auto& [name, threshold] : *thresholds)
      context_.Say(fmt::format(
          "a threshold was set for the {} type \"{}\", which was never registered", kind, name));
  }
}

}  // namespace dwell::internal
