// Each of these statements would measure nothing, so the compiler must warn of it.

#include "dwell/event.h"

void Handle(dwell::ProfileManager& profile, dwell::EventType type, dwell::Bucket bucket) {
  dwell::Event(profile, type);  // NOLINT
  dwell::Cost{bucket};          // NOLINT
}
