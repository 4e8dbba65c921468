#include "telemetry/report/dump_reporter.h"

#include <fmt/core.h>

#include "telemetry/format/record_writer.h"
#include "telemetry/history/dump_encoder.h"

namespace dwell::internal {
namespace {

// How much an incident's dump shows of the time before it.
constexpr std::chrono::seconds kLeadUp{1};
constexpr long kMostDumpsInFlight = 2;
constexpr std::int64_t kLookAtLogEveryNs = 20'000'000;

// A dump on its way to the disk. Unless it gets there, it counts as lost.
struct QueuedDump {
  QueuedDump(std::shared_ptr<WatchedProcess> of, MemoryBudget& charged_to)
      : process(std::move(of)), budget(charged_to) {}
  QueuedDump(const QueuedDump&) = delete;
  ~QueuedDump() {
    budget.Give(bytes.size());
    if (!is_written) process->Count(format::HealthCounter::kDumpsLost);
  }

  const std::shared_ptr<WatchedProcess> process;
  MemoryBudget& budget;
  format::DumpRecord record;
  std::string name;
  std::string reason;
  std::string kept;
  std::string replaced;
  std::string bytes;
  bool is_written = false;
};

}  // namespace

std::optional<std::int64_t> DumpReporter::Round(std::int64_t now_ns) {
  const std::optional<std::int64_t> due_ns = context_.dumps.due_ns();
  if (!due_ns || now_ns < *due_ns) return due_ns;
  if (in_flight_.use_count() > kMostDumpsInFlight) return now_ns + kLookAtLogEveryNs;
  TakeNow();
  return std::nullopt;
}

void DumpReporter::TakeNow() {
  if (in_flight_.use_count() > kMostDumpsInFlight) return;
  if (const std::optional<DumpPlanner::Plan> plan = context_.dumps.TakePlan()) Take(*plan);
}

void DumpReporter::KeepMark(const Note& mark) {
  if (marks_.size() == NoteQueue::kCapacity)
    marks_.erase(marks_.begin(), marks_.begin() + NoteQueue::kCapacity / 4);
  marks_.push_back(mark);
}

std::string DumpReporter::Request(std::string_view trigger, std::string_view reason) {
  const std::uint64_t number = context_.dump_folder
                                   ? context_.dumps.Request(DumpPlanner::Asker::kHost, trigger,
                                                            reason, context_.setup.os.MonotonicNs())
                                   : 0;
  if (number != 0) return context_.DumpName(number);
  context_.state.processes.CountForOldest(format::HealthCounter::kDumpsLost);
  if (!context_.dump_folder && !std::exchange(told_of_no_folder_, true))
    context_.Say(fmt::format("there can be no dump, since {}", context_.dump_folder.WhyNone()));
  return "";
}

void DumpReporter::Take(const DumpPlanner::Plan& plan) {
  RunState& state = context_.state;
  const std::vector<std::shared_ptr<WatchedProcess>> processes = state.processes.All();
  if (processes.empty()) return state.processes.CountForOldest(format::HealthCounter::kDumpsLost);
  const auto dump = std::make_shared<QueuedDump>(processes[0], state.budget);
  const Tick now = Now();
  context_.clock.Stamp(dump->record, dump->process->run_identity(), now);
  dump->record.file = dump->name = context_.DumpName(plan.number);
  dump->record.trigger = plan.trigger;
  dump->record.reason = dump->reason = plan.reason;
  dump->kept = context_.DumpName(context_.dumps.worst());
  dump->replaced = context_.DumpName(plan.replaces);

  const DumpFolder& folder = context_.dump_folder;
  EncodedDump encoded = EncodeDump(
      {state.segment, state.names, state.processes, context_.clock, marks_},
      plan.from - std::min(plan.from, state.rate.Ticks(kLeadUp)), now,
      std::min<std::uint64_t>(folder.largest_dump_bytes(), state.budget.limit() / 8), dump->record);
  dump->bytes = std::move(encoded.bytes);
  state.budget.Take(dump->bytes.size());
  context_.dumps.NoteTaken(plan, encoded.from, now, context_.setup.os.MonotonicNs());

  LogEntry entry{.lane = LogLane::kAccounts};
  entry.prepare = [dump, &folder, &os = context_.setup.os, in_flight = in_flight_](LogEntry& own) {
    const absl::Status status =
        folder.Write(os, dump->name, dump->bytes, dump->kept, dump->replaced);
    dump->is_written = status.ok();
    dump->record.error = own.readable = std::string(status.message());
    own.lines = format::LineOf(dump->record);
  };
  context_.Post(dump->process, std::move(entry));
}

}  // namespace dwell::internal
