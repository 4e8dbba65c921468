#ifndef DWELL_TELEMETRY_PRELOAD_DESCRIPTOR_KINDS_H_
#define DWELL_TELEMETRY_PRELOAD_DESCRIPTOR_KINDS_H_

#include "telemetry/preload/turn.h"

namespace dwell::preload {

// As KindOf. If the kind is unknown it asks the observer, whose answer a later call gets.
DescriptorKind KindOrAsk(int fd) noexcept;

}  // namespace dwell::preload

#endif  // DWELL_TELEMETRY_PRELOAD_DESCRIPTOR_KINDS_H_
