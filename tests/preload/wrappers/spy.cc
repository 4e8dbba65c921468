#include "tests/preload/wrappers/spy.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstring>

#include "dwell/internal/linkage.h"
#include "tests/preload/wrappers/wrapped_functions.h"

namespace {

DWELL_THREAD_LOCAL CaughtCall* wanted = nullptr;

long Catch(const char* name, void*& next, const long (&arguments)[7]) {
  if (wanted == nullptr || std::strcmp(wanted->name, name) != 0) {
    if (next == nullptr) next = dlsym(RTLD_NEXT, name);
    const auto [a, b, c, d, e, f, g] = arguments;
    return reinterpret_cast<long (*)(long, ...)>(next)(a, b, c, d, e, f, g);
  }
  ++wanted->times;
  std::memcpy(wanted->arguments, arguments, sizeof arguments);
  wanted->errno_on_entry = errno;
  wanted->stack = static_cast<const char*>(__builtin_frame_address(0));
  if (wanted->errno_to_set != 0) errno = wanted->errno_to_set;
  return wanted->result;
}

}  // namespace

void SpyOn(CaughtCall* call) { wanted = call; }

// It knows no prototype, so that it cannot share a mistake with the shim.
#define DEFINE_SPY(name, result, trace)                                              \
  DWELL_EXPORT long Spy_##name(long, long, long, long, long, long, long) asm(#name); \
  long Spy_##name(long a, long b, long c, long d, long e, long f, long g) {          \
    static void* next = nullptr;                                                     \
    return Catch(#name, next, {a, b, c, d, e, f, g});                                \
  }
DWELL_EACH_WRAPPED_FUNCTION(DEFINE_SPY)  // NOLINT(bugprone-reserved-identifier)
