// A plug-in that holds a copy of dwell of its own.

#include "dwell/dwell.h"

extern "C" DWELL_EXPORT bool StartInPlugin() {
  dwell::Options options;
  options.log.path = "";
  options.log.readable = false;
  options.pmu.enabled = false;
  return dwell::Start(options).ok();
}

extern "C" DWELL_EXPORT bool RecordInPlugin() {
  const dwell::Event event(dwell::ProfileManager::Get(0), dwell::RegisterEvent("work"));
  return event.recording();
}

extern "C" DWELL_EXPORT void StopInPlugin() { dwell::Stop(); }
