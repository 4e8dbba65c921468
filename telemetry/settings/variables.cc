#include <fmt/core.h>

#include <cstdlib>

#include "telemetry/format/quantity.h"
#include "telemetry/settings/origin.h"
#include "telemetry/settings/settings.h"

namespace dwell {
namespace {

// An empty variable counts as unset, and so does any variable of a set-user-ID program.
const char* Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

template <typename T>
absl::Status ApplyParsed(const char* name, absl::StatusOr<T> (*parse)(std::string_view),
                         std::optional<T>& value) {
  const char* text = Variable(name);
  if (text == nullptr) return absl::OkStatus();
  const absl::StatusOr<T> parsed = parse(text);
  if (!parsed.ok()) {
    return absl::InvalidArgumentError(
        fmt::format("{}: {}", name, std::string(parsed.status().message())));
  }
  value = *parsed;
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyVariables(Options& options) {
  Options changed = options;
  absl::Status status;
  if (const char* path = Variable("DWELL_CONFIG")) status.Update(ApplySettingsFile(path, changed));
  internal::SettingsOrigin origin;
  if (changed.origin != nullptr) origin = *changed.origin;
  status.Update(ApplyParsed("DWELL_MODE", internal::ParseMode, origin.mode));
  status.Update(ApplyParsed("DWELL_THRESHOLD", format::ParseDuration, origin.threshold));
  if (!status.ok()) return status;

  changed.mode = origin.mode.value_or(changed.mode);
  changed.threshold = origin.threshold.value_or(changed.threshold);
  if (const char* path = Variable("DWELL_LOG")) changed.log.path = path;
  if (const char* path = Variable("DWELL_SOCKET")) changed.control.socket = path;
  if (const char* path = Variable("DWELL_RECORDER")) changed.recorder.path = path;
  if (changed.origin != nullptr)
    changed.origin = std::make_shared<internal::SettingsOrigin>(std::move(origin));
  options = std::move(changed);
  return status;
}

}  // namespace dwell
