// The observer's own copy of the names in a segment, so that none changes while it is being used.
// Safe from any thread.

#ifndef DWELL_TELEMETRY_STATE_NAMES_H_
#define DWELL_TELEMETRY_STATE_NAMES_H_

#include <string_view>

#include "telemetry/os/mutex.h"
#include "telemetry/segment/names.h"

namespace dwell::internal {

class Names {
 public:
  explicit Names(const NameTables& shared) : shared_(shared) {}

  // Valid for as long as this is.
  template <typename Handle>
  std::string_view Of(Handle handle) const {
    if (Index(handle) >= own_.TableOf(handle).size()) CopyNew();
    return own_.TableOf(handle)[Index(handle)];
  }

  // Empty if it has none.
  std::string_view OfResource(std::size_t resource) const {
    const ResourceName name = shared_.name_of_resource[resource % kMaxResources].load();
    return name != ResourceName{} ? Of(name) : std::string_view();
  }

  // Handles below these have been given out.
  std::size_t flow_types() const {
    CopyNew();
    return own_.flows.size();
  }
  std::size_t event_types() const {
    CopyNew();
    return own_.events.size();
  }

 private:
  void CopyNew() const {
    const MutexLock lock(mutex_);
    own_.CopyNewFrom(shared_);
  }

  const NameTables& shared_;
  mutable Mutex mutex_;  // For adding to `own_`. Reading it takes no lock.
  mutable NameTables own_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_STATE_NAMES_H_
