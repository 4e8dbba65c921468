// What the engine knows of a descriptor, beyond what the wrappers ask of it in turn.h.

#ifndef DWELL_TELEMETRY_PRELOAD_DESCRIPTOR_KINDS_H_
#define DWELL_TELEMETRY_PRELOAD_DESCRIPTOR_KINDS_H_

#include "telemetry/preload/turn.h"

namespace dwell::preload {

// As KindOf. If the kind is unknown it asks the observer, whose answer a later call gets.
DescriptorKind KindOrAsk(int fd) noexcept;

bool HasTrait(int fd, DescriptorTrait trait) noexcept;

// For a write. If it is to a pipe whose other end the process holds too, it only wakes a thread,
// and so what comes out of that end is no request.
bool WakesOwnProcess(int fd) noexcept;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_DESCRIPTOR_KINDS_H_
