#include "review/read/json_value.h"

#include <fmt/core.h>

#include <charconv>

#include "absl/time/time.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

std::optional<std::int64_t> Digits(std::string_view text) {
  std::uint32_t number = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end) return std::nullopt;
  return number;
}

}  // namespace

void JsonValue::Refuse(std::string_view expected) const {
  throw BadRecord{fmt::format("{} is not {}", format::Quoted(key), expected)};
}

std::int64_t JsonValue::TimeUs() const {
  const auto parse = [this](std::string_view text) {
    // Databases export a space in place of the T, and may leave out the zone, which is UTC.
    for (const char* form : {absl::RFC3339_full, "%Y-%m-%d %H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E*S"}) {
      absl::Time time;
      if (absl::ParseTime(form, {text.data(), text.size()}, &time, nullptr) &&
          time >= absl::UnixEpoch() && time <= absl::FromUnixSeconds(std::int64_t{1} << 33)) {
        return absl::ToUnixMicros(time);
      }
    }
    Refuse("a time such as 2026-01-05T09:14:07Z");
  };
  // The general parser takes a twentieth of a report's time, and neighbours share their minute.
  constexpr std::string_view kExample = "2026-01-05T09:14:07.120331Z";
  constexpr std::size_t kMinuteSize = 17;
  const std::string_view text = Text();
  if (text.size() != kExample.size() || text[19] != '.' || text.back() != 'Z') return parse(text);
  const std::optional<std::int64_t> seconds = Digits(text.substr(kMinuteSize, 2));
  const std::optional<std::int64_t> micros = Digits(text.substr(20, 6));
  if (!seconds || !micros || *seconds > 59) return parse(text);

  thread_local std::string minute;
  thread_local std::int64_t minute_us = 0;
  const std::int64_t within_us = *seconds * 1'000'000 + *micros;
  if (text.substr(0, kMinuteSize) != minute) {
    minute_us = parse(text) - within_us;
    minute = text.substr(0, kMinuteSize);
  }
  return minute_us + within_us;
}

}  // namespace dwell::review
