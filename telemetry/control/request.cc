#include "telemetry/control/request.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"
#include "telemetry/settings/settings.h"

namespace dwell::internal {
namespace {

// Hands out a request's keys. The first mistake stands, and a key that nobody took is one.
class RequestKeys {
 public:
  explicit RequestKeys(nlohmann::json object) : object_(std::move(object)) {}

  void Require(bool holds, const std::string& cause) {
    if (!holds) status_.Update(absl::InvalidArgumentError(cause));
  }

  std::optional<std::string> Text(const char* key) {
    return Take<std::string>(key, nlohmann::json::value_t::string, "text");
  }
  bool Flag(const char* key) {
    return Take<bool>(key, nlohmann::json::value_t::boolean, "true or false").value_or(false);
  }
  std::optional<std::uint64_t> Number(const char* key) {
    return Take<std::uint64_t>(key, nlohmann::json::value_t::number_unsigned,
                               "a whole number from 0");
  }

  template <typename T>
  std::optional<T> Parsed(const char* key, absl::StatusOr<T> (*parse)(std::string_view)) {
    const std::optional<std::string> text = Text(key);
    if (!text) return std::nullopt;
    const absl::StatusOr<T> value = parse(*text);
    Require(value.ok(), fmt::format("{}: {}", key, std::string(value.status().message())));
    return value.ok() ? std::optional(*value) : std::nullopt;
  }

  std::optional<int> Resource() {
    const std::optional<std::uint64_t> index = Number("resource");
    Require(index < kMaxResources,
            fmt::format("resource: must be from 0 to {}", kMaxResources - 1));
    return index ? std::optional(static_cast<int>(*index)) : std::nullopt;
  }

  absl::Status Finish() {
    if (!object_.empty()) Require(false, "unknown key " + format::Quoted(object_.begin().key()));
    return status_;
  }

 private:
  template <typename T>
  std::optional<T> Take(const char* key, nlohmann::json::value_t type, std::string_view kind) {
    const auto found = object_.find(key);
    if (found == object_.end()) return std::nullopt;
    std::optional<T> value;
    if (found->type() == type) value = found->template get<T>();
    Require(value.has_value(), fmt::format("{}: must be {}", key, kind));
    object_.erase(found);
    return value;
  }

  nlohmann::json object_;
  absl::Status status_;
};

void ReadThresholds(RequestKeys& keys, Change& change) {
  change.threshold = keys.Parsed("threshold", format::ParseDuration);
  change.profile_threshold = keys.Parsed("profile_threshold", format::ParseDuration);
  change.resource = keys.Resource();
  change.event = keys.Text("event");
  change.flow = keys.Text("flow");
  keys.Require(!change.flow || (change.threshold && !change.resource && !change.event),
               "a flow takes a threshold, and no resource or event");
  keys.Require(change.threshold || change.profile_threshold,
               "give a threshold or a profile_threshold");
  keys.Require(!change.resource || !change.event, "give a resource or an event, not both");
  keys.Require(change.threshold || (!change.resource && !change.event),
               "profile_threshold is the same for every resource and event");
}

}  // namespace

absl::StatusOr<Request> Request::Parse(std::string_view line) {
  if (line.size() > kMaxRequestBytes) {
    return absl::InvalidArgumentError(fmt::format("a request may have {} bytes", kMaxRequestBytes));
  }
  nlohmann::json object = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) {
    return absl::InvalidArgumentError(
        R"(a request is one line of JSON, such as {"v":1,"command":"stats"})");
  }
  RequestKeys keys(std::move(object));
  keys.Require(keys.Number("v") == kProtocolVersion,
               fmt::format("v: this daemon speaks version {} of the protocol", kProtocolVersion));
  Request request;
  const std::string command = keys.Text("command").value_or("");
  if (command == "mode") {
    request.command = Command::kMode;
    request.change = {.resource = keys.Resource(), .mode = keys.Parsed("mode", ParseMode)};
    keys.Require(request.change.mode.has_value(), "mode: give off, watch or profile");
    request.duration = keys.Parsed("for", format::ParseDuration);
    keys.Require(request.duration != std::chrono::nanoseconds(0), "for: must be more than 0");
  } else if (command == "set") {
    request.command = Command::kSet;
    ReadThresholds(keys, request.change);
  } else if (command == "stats") {
    request.command = Command::kStats;
    request.window = keys.Flag("window");
    request.bins = keys.Flag("bins");
  } else if (command == "metrics") {
    request.command = Command::kMetrics;
    request.daemon = keys.Text("daemon").value_or("");
    request.keys = keys.Flag("keys");
  } else if (command == "dump") {
    request.command = Command::kDump;
    request.reason = keys.Text("reason").value_or("");
  } else {
    request.command = Command::kReload;
    keys.Require(command == "reload", "command: " + format::Quoted(command) +
                                          " is not one of mode, set, reload, stats, metrics, dump");
  }
  if (absl::Status status = keys.Finish(); !status.ok()) return status;
  return request;
}

}  // namespace dwell::internal
