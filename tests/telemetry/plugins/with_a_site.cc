// A plug-in whose code a Cost can name. It does not link dwell.

#include "dwell/internal/frame.h"

extern "C" DWELL_EXPORT void FindSite(dwell::internal::Site* site) {
  *site = dwell::internal::Site::Here();
}
