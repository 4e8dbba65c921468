#include "cli/live/client/requests.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "review/read/key_of.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::live {
namespace {

using format::kProtocolVersion;
using Json = nlohmann::ordered_json;

Json NewRequest(const char* command) { return {{"v", kProtocolVersion}, {"command", command}}; }

// Sends the request, and returns what `read` makes of a reply that is not a refusal. `read` takes
// the line, and returns nothing if that is not the reply that it expects.
template <typename Result, typename Read>
absl::StatusOr<Result> Ask(const Endpoint& daemon, const Json& request, const Read& read) {
  const absl::StatusOr<std::string> line =
      Exchange(daemon, request.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
  if (!line.ok()) return line.status();
  const auto reply = ParseReply<format::Reply>(*line);
  if (reply && !reply->ok && !reply->error.empty())
    return absl::FailedPreconditionError(format::Printable(reply->error));
  if (reply && reply->ok && reply->version == kProtocolVersion) {
    if (std::optional<Result> result = read(*line)) return *std::move(result);
  }
  // Whatever is wrong with the reply, the advice is the same.
  return absl::DataLossError(
      fmt::format("{} does not speak version {} of dwell's control protocol; it said {}",
                  format::Printable(daemon.socket), kProtocolVersion, format::Quoted(*line)));
}

std::optional<std::string> ReadMessage(const std::string& line) {
  const auto reply = ParseReply<format::Reply>(line);
  if (!reply || reply->message.empty()) return std::nullopt;
  return format::Printable(reply->message);
}

std::optional<Metrics> ReadMetrics(const std::string& line) {
  const auto reply = ParseReply<format::MetricsReply>(line);
  if (!reply || reply->text.empty()) return std::nullopt;
  Metrics metrics{std::string(reply->text), std::string(reply->run)};
  for (const auto& [sample, exemplar] : reply->exemplars)
    metrics.exemplars.emplace(sample, exemplar);
  return metrics;
}

// Not through the struct, which would drop the keys of a later daemon.
std::optional<std::string> Indented(const std::string& line) {
  Json reply = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!reply.is_object()) return std::nullopt;
  reply.erase(std::string(review::KeyOf(&format::Reply::ok)));
  // In ASCII, so that nothing in a name can act on a terminal.
  return reply.dump(2, ' ', /*ensure_ascii=*/true) + '\n';
}

absl::StatusOr<std::string> AskForChange(const Endpoint& daemon, const Json& request) {
  absl::StatusOr<std::string> message = Ask<std::string>(daemon, request, ReadMessage);
  if (!absl::IsDeadlineExceeded(message.status())) return message;
  // The request waits in the socket, and cannot be taken back.
  return absl::DeadlineExceededError(std::string(message.status().message()) +
                                     ", and may still make the change when it resumes");
}

Json StatsRequest(StatsQuery query) {
  Json request = NewRequest("stats");
  request["window"] = query.window;
  request["bins"] = query.bins;
  return request;
}

}  // namespace

absl::StatusOr<std::string> ChangeMode(const Endpoint& daemon, const ModeChange& change) {
  Json request = NewRequest("mode");
  request["mode"] = change.mode;
  if (change.resource) request["resource"] = *change.resource;
  if (change.lasts) request["for"] = format::DurationText(*change.lasts);
  return AskForChange(daemon, request);
}

absl::StatusOr<std::string> ChangeThreshold(const Endpoint& daemon, const ThresholdChange& change) {
  Json request = NewRequest("set");
  request["threshold"] = format::DurationText(change.threshold);
  if (change.resource) request["resource"] = *change.resource;
  if (change.event) request["event"] = *change.event;
  if (change.flow) request["flow"] = *change.flow;
  return AskForChange(daemon, request);
}

absl::StatusOr<std::string> ChangeProfileThreshold(const Endpoint& daemon,
                                                   std::chrono::nanoseconds threshold) {
  Json request = NewRequest("set");
  request["profile_threshold"] = format::DurationText(threshold);
  return AskForChange(daemon, request);
}

absl::StatusOr<std::string> Reload(const Endpoint& daemon) {
  return AskForChange(daemon, NewRequest("reload"));
}

absl::StatusOr<std::string> RequestDump(const Endpoint& daemon, const std::string& reason) {
  Json request = NewRequest("dump");
  request["reason"] = reason;
  return Ask<std::string>(daemon, request, ReadMessage);
}

absl::StatusOr<Stats> FetchStats(const Endpoint& daemon, StatsQuery query) {
  return Ask<Stats>(daemon, StatsRequest(query), ParseReply<format::StatsReply>);
}

absl::StatusOr<std::string> FetchStatsJson(const Endpoint& daemon, StatsQuery query) {
  return Ask<std::string>(daemon, StatsRequest(query), Indented);
}

absl::StatusOr<Metrics> FetchMetrics(const Endpoint& daemon,
                                     const std::optional<std::string>& label, bool with_keys) {
  Json request = NewRequest("metrics");
  if (label) request["daemon"] = *label;
  if (with_keys) request["keys"] = true;
  return Ask<Metrics>(daemon, request, ReadMetrics);
}

}  // namespace dwell::live
