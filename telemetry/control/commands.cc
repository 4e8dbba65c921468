#include "telemetry/control/commands.h"

#include <fmt/core.h>

#include "absl/strings/match.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/format/text.h"
#include "telemetry/settings/origin.h"

namespace dwell::internal {
namespace {

template <typename Reply>
std::string LineFor(const Reply& reply) {
  std::string line;
  format::RecordWriter(line).Write(reply);
  return line + '\n';
}

}  // namespace

Commands::Commands(const RunSetup& setup, RunState& state, Hooks hooks)
    : setup_(setup),
      state_(state),
      hooks_(std::move(hooks)),
      clock_(setup.os, state.rate),
      run_(format::RunText(setup.identity.run)),
      began_ns_(setup.os.MonotonicNs()) {}

std::string Commands::Answer(std::string_view line) {
  const absl::StatusOr<Request> request = Request::Parse(line);
  if (request.ok() && request->command == Request::Command::kStats) return Stats(*request);
  if (request.ok() && request->command == Request::Command::kMetrics) {
    const PrometheusPage page =
        PrometheusText(LiveView::Take(state_, Period::kLifetime), {request->daemon, request->keys});
    return LineFor(format::MetricsReply{
        {.text = page.text}, run_, {page.exemplars.begin(), page.exemplars.end()}});
  }
  const bool is_dump = request.ok() && request->command == Request::Command::kDump;
  const absl::StatusOr<std::string> done = is_dump        ? hooks_.plan_dump(request->reason)
                                           : request.ok() ? Alter(*request)
                                                          : request.status();
  if (!done.ok())
    return LineFor(format::Reply{
        .ok = false, .error = {done.status().message().data(), done.status().message().size()}});
  if (!is_dump) hooks_.on_change(*done);
  return LineFor(format::Reply{.message = *done});
}

template <typename Type>
bool Commands::IsRegistered(const std::string& name, std::size_t types) const {
  for (std::size_t type = 0; type < types; ++type) {
    if (absl::EqualsIgnoreCase(name, std::string(state_.names.Of(static_cast<Type>(type)))))
      return true;
  }
  return false;
}

absl::StatusOr<std::string> Commands::Alter(const Request& request) {
  const Change& change = request.change;
  if (request.command == Request::Command::kReload) return Reload();
  if (change.flow && !IsRegistered<FlowType>(*change.flow, state_.names.flow_types()))
    return absl::NotFoundError("this daemon has no flow type " + format::Quoted(*change.flow));
  if (change.event && !IsRegistered<EventType>(*change.event, state_.names.event_types())) {
    return absl::NotFoundError("this daemon has no event type " + format::Quoted(*change.event));
  }
  if (!request.duration) {
    state_.settings.Apply(change);
    return change.Describe();
  }
  state_.settings.SetModeUntil(change.resource, *change.mode,
                               setup_.os.MonotonicNs() + request.duration->count());
  return change.Describe() + " for " + format::DurationText(*request.duration);
}

absl::StatusOr<std::string> Commands::Reload() {
  const std::shared_ptr<const SettingsOrigin>& origin = setup_.options.origin;
  if (origin == nullptr)
    return absl::FailedPreconditionError("this daemon was started without a settings file");
  absl::StatusOr<SettingsOrigin::Reloaded> reloaded = origin->Reload();
  if (!reloaded.ok()) {
    return absl::InvalidArgumentError(std::string(reloaded.status().message()) +
                                      "; the old settings stay in force");
  }
  state_.settings.Replace(std::move(reloaded->settings));
  return "reloaded " + format::Printable(origin->path) + reloaded->remarks;
}

std::optional<std::chrono::nanoseconds> Commands::EndTimedModes() {
  const std::int64_t now_ns = setup_.os.MonotonicNs();
  if (state_.settings.EndTimedModes(now_ns)) hooks_.on_change("a timed mode ended");
  const std::optional<std::int64_t> next_ns = state_.settings.NextTimedEndNs();
  return next_ns ? std::optional(std::chrono::nanoseconds(*next_ns - now_ns)) : std::nullopt;
}

std::string Commands::Stats(const Request& request) {
  clock_.Synchronize();
  format::StatsReply reply;
  if (const std::optional<std::chrono::nanoseconds> ends_in = EndTimedModes())
    reply.mode_ends_in_us = format::InUs(*ends_in);
  LiveView view = LiveView::Take(state_, request.window ? Period::kWindow : Period::kLifetime);
  const std::vector<std::shared_ptr<WatchedProcess>> processes = state_.processes.All();
  if (setup_.place == RunSetup::Place::kOutside) view.processes = processes;

  // A service goes by the name of its oldest process.
  const ProcessIdentity& oldest = processes.empty() ? setup_.identity : processes[0]->identity();
  reply.mode = format::NameOf(view.settings.mode, format::kModeNames);
  reply.host = oldest.host;
  reply.run = run_;
  reply.pid = oldest.pid;
  reply.program = oldest.program;
  reply.uptime_us = format::InUs(std::chrono::nanoseconds(setup_.os.MonotonicNs() - began_ns_));
  reply.period = request.window ? "window" : "lifetime";
  FillStatsReply(view, request.bins, state_.names, clock_, reply);
  for (const auto& process : view.processes) {
    const Statistics::Counts counts = state_.statistics.CountsOf(process->index());
    reply.processes.push_back({process->identity().pid, process->identity().program,
                               process->run_identity().run, counts.events, counts.slow});
  }
  return LineFor(reply);
}

}  // namespace dwell::internal
