// An event that was suspended ran in several stretches, perhaps on several threads. Only the
// longest of those runs is measured, and the time between them is no thread's.

#ifndef DWELL_TELEMETRY_DIAGNOSE_SUSPENSION_H_
#define DWELL_TELEMETRY_DIAGNOSE_SUSPENSION_H_

#include "telemetry/diagnose/capture.h"
#include "telemetry/diagnose/places.h"

namespace dwell::internal {

// The causes that are suspended time, one for each bucket.
std::vector<PlacedCause> SuspensionsOf(const Capture& capture, TickRate rate);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_SUSPENSION_H_
