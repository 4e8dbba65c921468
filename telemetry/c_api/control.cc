// The C API's names, tick conversions, modes and thresholds.

#include <chrono>

#include "telemetry/c_api/boundary.h"

namespace dwell::c_api {
namespace {

template <typename Handle>
std::uint32_t IdOf(Handle (*register_name)(std::string_view) noexcept, const char* name) noexcept {
  const internal::KeepErrno keep_errno;
  return name != nullptr ? static_cast<std::uint32_t>(register_name(name)) : 0;
}

}  // namespace

#pragma GCC visibility push(default)  // In a namespace, GCC forgets what the header said.
extern "C" {

dwell_event_type dwell_register_event(const char* name) { return {IdOf(RegisterEvent, name)}; }
dwell_bucket dwell_register_bucket(const char* name) { return {IdOf(RegisterBucket, name)}; }
dwell_counter dwell_register_counter(const char* name) { return {IdOf(RegisterCounter, name)}; }
dwell_span_type dwell_register_span(const char* name) { return {IdOf(RegisterSpan, name)}; }

dwell_flow_type dwell_register_flow(const char* name) { return {IdOf(RegisterFlow, name)}; }
dwell_key_type dwell_register_key(const char* name) { return {IdOf(RegisterKey, name)}; }

dwell_tick dwell_tick_from_realtime(int64_t seconds, int64_t nanoseconds) {
  constexpr int64_t kBillion = 1'000'000'000;
  const internal::KeepErrno keep_errno;
  const bool is_valid =
      seconds >= 0 && seconds < 9 * kBillion && nanoseconds >= 0 && nanoseconds < kBillion;
  return is_valid ? TickFromRealtime(std::chrono::nanoseconds(seconds * kBillion + nanoseconds))
                  : kNoTick;
}

double dwell_ticks_to_us(dwell_tick ticks) {
  const internal::KeepErrno keep_errno;
  return ToMicroseconds(ticks);
}

dwell_tick dwell_ns_to_ticks(int64_t duration_ns) {
  const internal::KeepErrno keep_errno;
  return ToTicks(std::chrono::nanoseconds(duration_ns));
}

void dwell_prepare_thread(int resource, dwell_event_type type, const dwell_bucket* buckets,
                          size_t bucket_count, const dwell_span_type* spans, size_t span_count) {
  ProfileManager& profile = ProfileManager::Get(resource);
  profile.PrepareThread(Checked(type));
  for (std::size_t i = 0; buckets != nullptr && i < bucket_count; ++i) {
    profile.PrepareThread(Checked(type), {Checked(buckets[i])});
  }
  for (std::size_t i = 0; spans != nullptr && i < span_count; ++i) {
    profile.PrepareThread(Checked(type), {}, {Checked(spans[i])});
  }
}

void dwell_set_mode(dwell_mode mode) {
  if (const std::optional<Mode> known = ModeOf(mode)) SetMode(*known);
}

void dwell_set_threshold_ns(int64_t threshold_ns) {
  SetThreshold(std::chrono::nanoseconds(threshold_ns));
}

void dwell_event_type_set_threshold_ns(dwell_event_type type, int64_t threshold_ns) {
  SetThreshold(Checked(type), std::chrono::nanoseconds(threshold_ns));
}

void dwell_flow_type_set_threshold_ns(dwell_flow_type type, int64_t threshold_ns) {
  SetThreshold(Checked(type), std::chrono::nanoseconds(threshold_ns));
}

void dwell_resource_set_name(int resource, const char* name) {
  const internal::KeepErrno keep_errno;
  ProfileManager::Get(resource).SetName(TextOf(name));
}

dwell_mode dwell_resource_mode(int resource) {
  return static_cast<dwell_mode>(ProfileManager::Get(resource).mode());
}

void dwell_resource_set_mode(int resource, dwell_mode mode) {
  if (const std::optional<Mode> known = ModeOf(mode)) ProfileManager::Get(resource).SetMode(*known);
}

void dwell_resource_set_threshold_ns(int resource, int64_t threshold_ns) {
  ProfileManager::Get(resource).SetThreshold(std::chrono::nanoseconds(threshold_ns));
}

void dwell_resource_start_window(int resource) { ProfileManager::Get(resource).StartWindow(); }

}  // extern "C"
#pragma GCC visibility pop
}  // namespace dwell::c_api
