// Calls each wrapped function inside a turn, through libc's prototype, with the spy in libc's
// place. The arguments that arrive, the result and errno must be what a plain call gives, on
// success and on failure. It prints the name of each function that passes, and the faults on
// stderr.

#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <linux/futex.h>
#include <malloc.h>
#include <netdb.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "telemetry/preload/fortified.h"
#include "tests/preload/wrappers/spy.h"
#include "tests/preload/wrappers/trace.h"
#include "tests/preload/wrappers/wrapped_functions.h"

// Weak, since glibc 2.34 lacks it.
extern "C" __attribute__((weak)) int epoll_pwait2(int, epoll_event*, int, const timespec*,
                                                  const sigset_t*);

namespace {

// With the spy's frame and this file's. The rest of a kilobyte is the engine's.
constexpr long kMostStackBytes = 640;

alignas(64) char zeros[8][1024];
int faults = 0;

struct Expected {
  const char* name;
  long success;
  const char* trace;
};

void Expect(bool holds, const Expected& expected, const char* what, long found) {
  if (holds) return;
  ++faults;
  dprintf(STDERR_FILENO, "%s: wrong %s: %ld\n", expected.name, what, found);
}

// A long has high bits too, so that one that is cut to an int shows.
template <typename T>
T Argument(std::size_t index) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(zeros[index]);
  } else if constexpr (std::is_class_v<T>) {
    return {};  // arm64's va_list.
  } else {
    return static_cast<T>((0x55L << 32) + 1001 + static_cast<long>(index));
  }
}

// The bits of a register above an int mean nothing.
template <typename T>
bool Arrived(T sent, long found) {
  return std::is_class_v<T> ||
         std::memcmp(static_cast<const void*>(&sent), &found, sizeof(T) < 8 ? sizeof(T) : 8) == 0;
}

// A wait on a condition variable, for one, has ended the last.
void BeginTurn() {
  pollfd ready{1 << 30, POLLIN, 0};
  poll(&ready, 1, -1);
}

// Makes the call once to succeed and once to fail. The shim may send it on to `twin`.
template <typename Function, typename... Arguments>
void CheckCall(const Expected& expected, const char* twin, Function function,
               Arguments... arguments) {
  using Result = decltype(function(arguments...));
  for (const bool fails : {false, true}) {
    CaughtCall call{expected.name, fails ? -1 : expected.success, fails ? EXDEV : 0};
    if (std::is_pointer_v<Result>) call.result = fails ? 0 : reinterpret_cast<long>(zeros[7]);
    if (twin != nullptr) call.name = twin;
    BeginTurn();
    if (TakeTrace != nullptr) TakeTrace();
    SpyOn(&call);
    errno = EDOM;
    bool same_result = true;
    if constexpr (std::is_void_v<Result>) {
      function(arguments...);
    } else {
      same_result = Arrived(function(arguments...), call.result);
    }
    const int errno_after = errno;
    SpyOn(nullptr);
    if (TakeTrace != nullptr && !fails) {
      const char* trace = TakeTrace();
      Expect(std::strcmp(trace, expected.trace) == 0, expected, trace, 0);
    }
    Expect(call.times == 1, expected, "count of calls", call.times);
    Expect(same_result, expected, "result", call.result);
    Expect(call.errno_on_entry == EDOM, expected, "errno on entry", call.errno_on_entry);
    Expect(errno_after == (fails ? EXDEV : EDOM), expected, "errno", errno_after);
    const long depth = reinterpret_cast<const char*>(&call) - call.stack;
    Expect(depth < kMostStackBytes, expected, "depth of stack", depth);
    [[maybe_unused]] int index = 0;
    ((Expect(Arrived(arguments, call.arguments[index]), expected, "argument", index), ++index),
     ...);
  }
}

template <typename R, typename... Parameters>
void Check(const Expected& expected, R (*function)(Parameters...)) {
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    CheckCall(expected, nullptr, function, Argument<Parameters>(kIndex)...);
  }
  (std::index_sequence_for<Parameters...>());
}

void Check(const Expected& expected, int (*open)(const char*, int, ...)) {
  for (const int flags : {O_CREAT | O_RDWR, O_TMPFILE | O_RDWR})
    CheckCall(expected, nullptr, open, zeros[0], flags, 0641);
  CheckCall(expected, nullptr, open, zeros[0], O_DIRECTORY);
}

void Check(const Expected& expected, int (*openat)(int, const char*, int, ...)) {
  for (const int flags : {O_CREAT | O_RDWR, O_TMPFILE | O_RDWR})
    CheckCall(expected, nullptr, openat, 1001, zeros[1], flags, 0641);
}

void Check(const Expected& expected, int (*fcntl)(int, int, ...)) {
  CheckCall(expected, nullptr, fcntl, 1001, F_SETLK, zeros[2]);
  CheckCall(expected, nullptr, fcntl, 1001, F_SETFL, O_NONBLOCK);
}

void Check(const Expected& expected, long (*syscall)(long, ...)) {
  CheckCall(expected, nullptr, syscall, long{SYS_futex}, zeros[1], long{FUTEX_WAIT_BITSET_PRIVATE},
            1L << 40, zeros[4], zeros[5], -1L);
  CheckCall({expected.name, 1L << 40, ""}, nullptr, syscall, long{SYS_mmap}, 1L, 2L, 3L, 4L, 5L,
            6L << 40);
}

// Whether a shim comes before the spy.
bool is_wrapped = false;

// The values that follow the format are checked by a scene that prints them.
void Check(const Expected& expected, int (*fprintf)(FILE*, const char*, ...)) {
  CheckCall(expected, is_wrapped ? "vfprintf" : nullptr, fprintf, Argument<FILE*>(0), zeros[1]);
}

void Check(const Expected& expected, int (*fprintf)(FILE*, int, const char*, ...)) {
  CheckCall(expected, is_wrapped ? "__vfprintf_chk" : nullptr, fprintf, Argument<FILE*>(0), 1,
            zeros[2]);
}

}  // namespace

int main(int argc, char** argv) {
  is_wrapped = argc > 1 && std::strcmp(argv[1], "wrapped") == 0;
#define CHECK(name, success, trace)        \
  faults = 0;                              \
  Check({#name, success, trace}, &(name)); \
  if (faults == 0) dprintf(STDOUT_FILENO, "%s\n", #name);
  DWELL_EACH_WRAPPED_FUNCTION(CHECK)  // NOLINT(bugprone-*): it takes vfork's address.
}
