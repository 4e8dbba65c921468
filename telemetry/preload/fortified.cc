// Compiled with _FORTIFY_SOURCE, so that a declaration in fortified.h that differs from libc's is
// an error. It holds no code.

#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE 2  // NOLINT(bugprone-reserved-identifier)

#include <fcntl.h>
#include <unistd.h>

#include "telemetry/preload/fortified.h"

static_assert(__USE_FORTIFY_LEVEL > 0);
