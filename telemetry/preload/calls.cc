// The calls that are only timed, and whose bucket follows from their name.

#include <fcntl.h>
#include <netdb.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>

#include "telemetry/preload/fortified.h"
#include "telemetry/preload/wrapper.h"

namespace dwell::preload {

DWELL_WRAP(getaddrinfo, (host, service, hints, found), Timed(call, CallKind::kResolve));
DWELL_WRAP(gethostbyname, (host), Timed(call, CallKind::kResolve));
DWELL_WRAP(getnameinfo, (address, length, host, host_size, service, service_size, flags),
           Timed(call, CallKind::kResolve));

DWELL_WRAP(fsync, (fd), Timed(call, CallKind::kSync));
DWELL_WRAP(fdatasync, (fd), Timed(call, CallKind::kSync));
DWELL_WRAP(syncfs, (fd), Timed(call, CallKind::kSync));
DWELL_WRAP(sync, (), Timed(call, CallKind::kSync));
DWELL_WRAP(sync_file_range, (fd, offset, size, flags), Timed(call, CallKind::kSync));
DWELL_WRAP(msync, (address, size, flags), Timed(call, CallKind::kSync));

DWELL_WRAP(sleep, (seconds), Timed(call, CallKind::kSleep));
DWELL_WRAP(usleep, (microseconds), Timed(call, CallKind::kSleep));
DWELL_WRAP(nanosleep, (time, left), Timed(call, CallKind::kSleep));
DWELL_WRAP(clock_nanosleep, (clock, flags, time, left), Timed(call, CallKind::kSleep));

DWELL_WRAP(pread, (fd, buffer, size, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(pread64, (fd, buffer, size, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(pwrite, (fd, buffer, size, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(pwrite64, (fd, buffer, size, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(__pread_chk, (fd, buffer, size, offset, room), Timed(call, CallKind::kFileIo));
DWELL_WRAP(__pread64_chk, (fd, buffer, size, offset, room), Timed(call, CallKind::kFileIo));
DWELL_WRAP(preadv, (fd, parts, count, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(preadv64, (fd, parts, count, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(pwritev, (fd, parts, count, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(pwritev64, (fd, parts, count, offset), Timed(call, CallKind::kFileIo));
DWELL_WRAP(ftruncate, (fd, size), Timed(call, CallKind::kFileIo));
DWELL_WRAP(ftruncate64, (fd, size), Timed(call, CallKind::kFileIo));
DWELL_WRAP(fallocate, (fd, mode, offset, size), Timed(call, CallKind::kFileIo));
DWELL_WRAP(fallocate64, (fd, mode, offset, size), Timed(call, CallKind::kFileIo));
DWELL_WRAP(posix_fallocate, (fd, offset, size), Timed(call, CallKind::kFileIo));
DWELL_WRAP(posix_fallocate64, (fd, offset, size), Timed(call, CallKind::kFileIo));
DWELL_WRAP(rename, (from, to), Timed(call, CallKind::kFileIo));
DWELL_WRAP(renameat, (from_folder, from, to_folder, to), Timed(call, CallKind::kFileIo));
DWELL_WRAP(unlink, (path), Timed(call, CallKind::kFileIo));
DWELL_WRAP(unlinkat, (folder, path, flags), Timed(call, CallKind::kFileIo));

}  // namespace dwell::preload
