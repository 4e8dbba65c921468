// The names of the shim's one event type and its buckets. The observer puts them into the segment.

#ifndef DWELL_TELEMETRY_PRELOAD_NAMES_H_
#define DWELL_TELEMETRY_PRELOAD_NAMES_H_

#include <cstddef>
#include <string_view>

#include "telemetry/format/vocabulary.h"
#include "telemetry/preload/turn.h"
#include "telemetry/segment/names.h"

namespace dwell::preload {

// Index 0 of each table is taken.
inline constexpr EventType kTurn{1};

constexpr Bucket BucketOf(CallKind kind) noexcept {
  return internal::BucketAt(static_cast<std::size_t>(kind) + 1);
}

inline void AddNames(internal::NameTables& names) {
  names.events.Add(format::kTurn);
  for (const std::string_view name :
       {"recv", "send", "file_io", "sync", "accept", "connect", "resolve", "fork", "sleep", "poll",
        "lock", "alloc", "wait"}) {
    names.buckets.Add(name);
  }
}

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_NAMES_H_
