// stdio. libc's calls to itself cannot be wrapped, so each of these is timed as a whole.

#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "telemetry/preload/fortified.h"
#include "telemetry/preload/wrapper.h"

namespace dwell::preload {
namespace {

// -1 for a stream that has none, such as fmemopen's.
int DescriptorOf(FILE* stream) {
  const int saved_errno = errno;
  const int fd = stream != nullptr ? fileno_unlocked(stream) : -1;
  errno = saved_errno;
  return fd;
}

FILE* Opened(FILE* stream) {
  Made(DescriptorOf(stream), DescriptorKind::kFile);
  return stream;
}

DWELL_INLINE int CloseStream(const auto& call, FILE* stream) {
  Forget(DescriptorOf(stream));
  return Timed(call, CallKind::kFileIo);
}

DWELL_INLINE auto Buffered(const auto& call) { return TimedCheaply(call, CallKind::kFileIo); }

}  // namespace

DWELL_WRAP(fopen, (path, mode), Opened(Timed(call, CallKind::kFileIo)));
DWELL_WRAP(fopen64, (path, mode), Opened(Timed(call, CallKind::kFileIo)));
DWELL_WRAP(fclose, (stream), CloseStream(call, stream));
DWELL_WRAP(pclose, (stream), CloseStream(call, stream));
DWELL_WRAP(fflush, (stream), Timed(call, CallKind::kFileIo));

DWELL_WRAP(fread, (buffer, size, count, stream), Buffered(call));
DWELL_WRAP(__fread_chk, (buffer, room, size, count, stream), Buffered(call));
DWELL_WRAP(fgets, (buffer, size, stream), Buffered(call));
DWELL_WRAP(__fgets_chk, (buffer, room, size, stream), Buffered(call));
DWELL_WRAP(fwrite, (buffer, size, count, stream), Buffered(call));
DWELL_WRAP(fputs, (text, stream), Buffered(call));
DWELL_WRAP(puts, (text), Buffered(call));
DWELL_WRAP(vfprintf, (stream, format, values), Buffered(call));
DWELL_WRAP(__vfprintf_chk, (stream, level, format, values), Buffered(call));

// C cannot pass `...` on, so these two go to their twins that take a va_list.
DWELL_WRAP_BY_HAND(fprintf, (FILE * stream, const char* format, ...)->int) {
  va_list values;
  va_start(values, format);
  const int result = Buffered(DWELL_CALL(DWELL_NEXT(vfprintf)(stream, format, values)));
  va_end(values);
  return result;
}

DWELL_WRAP_BY_HAND(__fprintf_chk, (FILE * stream, int level, const char* format, ...)->int) {
  va_list values;
  va_start(values, format);
  const int result =
      Buffered(DWELL_CALL(DWELL_NEXT(__vfprintf_chk)(stream, level, format, values)));
  va_end(values);
  return result;
}

}  // namespace dwell::preload
