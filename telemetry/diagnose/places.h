// Finds where in an event each cause struck.
//
// The kernel gives the time of each cause, and the event gives the time of each bucket, but nothing
// gives the two together. The observer's readings do so roughly, since each notes the bucket that
// was open. So they are the first guess for a table of causes by places, whose rows and columns are
// then scaled in turn until they add up to what is known (iterative proportional fitting).
//
// With no such readings, a place is named only where the totals leave little choice. For example,
// 55 ms blocked in an event of 60 ms, with 52 ms in `sync`, puts at least 47 ms of it there.

#ifndef DWELL_TELEMETRY_DIAGNOSE_PLACES_H_
#define DWELL_TELEMETRY_DIAGNOSE_PLACES_H_

#include <vector>

#include "telemetry/diagnose/capture.h"
#include "telemetry/diagnose/causes.h"

namespace dwell::internal {

struct Place {
  enum class Kind : std::uint8_t { kUnknown, kBucket, kOther, kNested, kDelay };

  Kind kind = Kind::kUnknown;
  std::size_t bucket = 0;  // Its index in the capture.
};

struct PlacedCause : Cause {
  Place place;
};

// Each cause has an entry for each place that holds `least_us` of it or more, longest first. A
// cause that has no such place has one entry, with none.
std::vector<PlacedCause> PlaceCauses(const Causes& causes, const Capture& capture,
                                     const Accounting& time, double least_us, TickRate rate);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_PLACES_H_
