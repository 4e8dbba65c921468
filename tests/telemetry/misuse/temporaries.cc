// Each of these would measure nothing, so the compiler must warn of it.

#include "dwell/event.h"

void Handle(dwell::ProfileManager& profile, dwell::EventType type, dwell::Bucket bucket) {
#if defined(TEMPORARY_Cost)
  dwell::Cost{bucket};
#elif defined(TEMPORARY_Event)
  dwell::Event(profile, type);
#else
  const dwell::Event event(profile, type);
  const dwell::Cost cost(bucket);
#endif
}
