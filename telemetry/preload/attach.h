// Maps the observer's segment as the shim loads. These are the shim's only system calls in watch
// mode, and it keeps no descriptor afterwards.

#ifndef DWELL_TELEMETRY_PRELOAD_ATTACH_H_
#define DWELL_TELEMETRY_PRELOAD_ATTACH_H_

#include "telemetry/segment/segment.h"

namespace dwell::preload {

// Empty if there is no observer, or none that this process can reach or be seen by.
internal::Segment AttachToObserver() noexcept;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_ATTACH_H_
