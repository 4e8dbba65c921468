// The calls whose bucket follows from their name.

#include <cstdarg>

#include "telemetry/preload/turn.h"

namespace dwell::preload {

DWELL_WRAP(recv, Timed(call, kBuckets.recv));
DWELL_WRAP(recvfrom, Timed(call, kBuckets.recv));
DWELL_WRAP(recvmsg, Timed(call, kBuckets.recv));
DWELL_WRAP(recvmmsg, Timed(call, kBuckets.recv));
DWELL_WRAP(__recv_chk, Timed(call, kBuckets.recv));
DWELL_WRAP(__recvfrom_chk, Timed(call, kBuckets.recv));

DWELL_WRAP(send, Timed(call, kBuckets.send));
DWELL_WRAP(sendto, Timed(call, kBuckets.send));
DWELL_WRAP(sendmsg, Timed(call, kBuckets.send));
DWELL_WRAP(sendmmsg, Timed(call, kBuckets.send));
DWELL_WRAP(sendfile, Timed(call, kBuckets.send));
DWELL_WRAP(sendfile64, Timed(call, kBuckets.send));

DWELL_WRAP(accept, Timed(call, kBuckets.accept));
DWELL_WRAP(accept4, Timed(call, kBuckets.accept));

DWELL_WRAP(connect, Timed(call, kBuckets.connect));

DWELL_WRAP(getaddrinfo, Timed(call, kBuckets.resolve));
DWELL_WRAP(gethostbyname, Timed(call, kBuckets.resolve));

// It has seven arguments, one more than a Call holds.
DWELL_FIND_NEXT(getnameinfo);
DWELL_EXPORT long wrap_getnameinfo(long, long, long, long, long, long, long) asm("getnameinfo");
long wrap_getnameinfo(long a, long b, long c, long d, long e, long f, long flags) {
  const Call::Function next = next_getnameinfo.Get();
  if (!InTurn()) return next(a, b, c, d, e, f, flags);
  const GuardedCost cost(kBuckets.resolve, __builtin_return_address(0));
  return next(a, b, c, d, e, f, flags);
}

DWELL_WRAP(fsync, Timed(call, kBuckets.sync));
DWELL_WRAP(fdatasync, Timed(call, kBuckets.sync));
DWELL_WRAP(sync, Timed(call, kBuckets.sync));
DWELL_WRAP(syncfs, Timed(call, kBuckets.sync));
DWELL_WRAP(sync_file_range, Timed(call, kBuckets.sync));
DWELL_WRAP(msync, Timed(call, kBuckets.sync));

DWELL_WRAP(fork, Timed(call, kBuckets.fork));
DWELL_WRAP(posix_spawn, Timed(call, kBuckets.fork));
DWELL_WRAP(posix_spawnp, Timed(call, kBuckets.fork));
DWELL_WRAP(system, Timed(call, kBuckets.fork));

DWELL_WRAP(sleep, Timed(call, kBuckets.sleep));
DWELL_WRAP(usleep, Timed(call, kBuckets.sleep));
DWELL_WRAP(nanosleep, Timed(call, kBuckets.sleep));
DWELL_WRAP(clock_nanosleep, Timed(call, kBuckets.sleep));

DWELL_WRAP(open, Timed(call, kBuckets.file_io));
DWELL_WRAP(open64, Timed(call, kBuckets.file_io));
DWELL_WRAP(openat, Timed(call, kBuckets.file_io));
DWELL_WRAP(openat64, Timed(call, kBuckets.file_io));
DWELL_WRAP(__open_2, Timed(call, kBuckets.file_io));
DWELL_WRAP(__open64_2, Timed(call, kBuckets.file_io));
DWELL_WRAP(__openat_2, Timed(call, kBuckets.file_io));
DWELL_WRAP(__openat64_2, Timed(call, kBuckets.file_io));
DWELL_WRAP(creat, Timed(call, kBuckets.file_io));
DWELL_WRAP(creat64, Timed(call, kBuckets.file_io));
DWELL_WRAP(pread, Timed(call, kBuckets.file_io));
DWELL_WRAP(pread64, Timed(call, kBuckets.file_io));
DWELL_WRAP(__pread_chk, Timed(call, kBuckets.file_io));
DWELL_WRAP(__pread64_chk, Timed(call, kBuckets.file_io));
DWELL_WRAP(preadv, Timed(call, kBuckets.file_io));
DWELL_WRAP(preadv64, Timed(call, kBuckets.file_io));
DWELL_WRAP(pwrite, Timed(call, kBuckets.file_io));
DWELL_WRAP(pwrite64, Timed(call, kBuckets.file_io));
DWELL_WRAP(pwritev, Timed(call, kBuckets.file_io));
DWELL_WRAP(pwritev64, Timed(call, kBuckets.file_io));
DWELL_WRAP(ftruncate, Timed(call, kBuckets.file_io));
DWELL_WRAP(ftruncate64, Timed(call, kBuckets.file_io));
DWELL_WRAP(fallocate, Timed(call, kBuckets.file_io));
DWELL_WRAP(fallocate64, Timed(call, kBuckets.file_io));
DWELL_WRAP(posix_fallocate, Timed(call, kBuckets.file_io));
DWELL_WRAP(posix_fallocate64, Timed(call, kBuckets.file_io));
DWELL_WRAP(rename, Timed(call, kBuckets.file_io));
DWELL_WRAP(renameat, Timed(call, kBuckets.file_io));
DWELL_WRAP(unlink, Timed(call, kBuckets.file_io));
DWELL_WRAP(unlinkat, Timed(call, kBuckets.file_io));

// libc's calls to itself cannot be wrapped, so stdio is timed as a whole.
DWELL_WRAP(fopen, Timed(call, kBuckets.file_io));
DWELL_WRAP(fopen64, Timed(call, kBuckets.file_io));
DWELL_WRAP(fread, Timed(call, kBuckets.file_io));
DWELL_WRAP(__fread_chk, Timed(call, kBuckets.file_io));
DWELL_WRAP(fgets, Timed(call, kBuckets.file_io));
DWELL_WRAP(__fgets_chk, Timed(call, kBuckets.file_io));
DWELL_WRAP(fwrite, Timed(call, kBuckets.file_io));
DWELL_WRAP(fputs, Timed(call, kBuckets.file_io));
DWELL_WRAP(puts, Timed(call, kBuckets.file_io));
DWELL_WRAP(fflush, Timed(call, kBuckets.file_io));
DWELL_WRAP(vfprintf, Timed(call, kBuckets.file_io));
DWELL_WRAP(__vfprintf_chk, Timed(call, kBuckets.file_io));

// These two may have arguments in other registers or on the stack, so they go by way of a va_list.
DWELL_EXPORT long wrap_fprintf(long file, long format, ...) asm("fprintf");
long wrap_fprintf(long file, long format, ...) {
  va_list rest;
  va_start(rest, format);
  const long result = Timed({next_vfprintf.Get(),
                             __builtin_return_address(0),
                             0,
                             {file, format, reinterpret_cast<long>(&rest)}},
                            kBuckets.file_io);
  va_end(rest);
  return result;
}

DWELL_EXPORT long wrap_fprintf_chk(long file, long flag, long format, ...) asm("__fprintf_chk");
long wrap_fprintf_chk(long file, long flag, long format, ...) {
  va_list rest;
  va_start(rest, format);
  const long result = Timed({next___vfprintf_chk.Get(),
                             __builtin_return_address(0),
                             0,
                             {file, flag, format, reinterpret_cast<long>(&rest)}},
                            kBuckets.file_io);
  va_end(rest);
  return result;
}

}  // namespace dwell::preload
