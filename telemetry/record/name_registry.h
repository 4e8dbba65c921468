// The other side of dwell/names.h. Names outlive runs and forks, so the process keeps them itself,
// and copies them into its segment.

#ifndef DWELL_TELEMETRY_RECORD_NAME_REGISTRY_H_
#define DWELL_TELEMETRY_RECORD_NAME_REGISTRY_H_

#include <cstdint>

#include "telemetry/segment/names.h"

namespace dwell::internal {

const NameTables& RegisteredNames() noexcept;

// For a name past its limit, or a resource index out of range.
void CountRefusedName() noexcept;
std::uint64_t RefusedNames() noexcept;

// Brings the attached segment up to date with both of those.
void ShareNames() noexcept;

// Has `listener` called on the registering thread after each new type of event or flow.
void OnNewEventType(void (*listener)()) noexcept;

void UnlockNamesInChild() noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_NAME_REGISTRY_H_
