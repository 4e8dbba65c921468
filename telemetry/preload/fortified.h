// The names that a program built with _FORTIFY_SOURCE calls. libc declares them only under that
// macro, which would also replace the plain functions. fortified.cc compares the two.

#ifndef DWELL_TELEMETRY_PRELOAD_FORTIFIED_H_
#define DWELL_TELEMETRY_PRELOAD_FORTIFIED_H_

#include <poll.h>
#include <sys/socket.h>
#include <sys/types.h>

#include <cstdarg>
#include <cstdio>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
char* __fgets_chk(char*, size_t, int, FILE*);
int __fprintf_chk(FILE*, int, const char*, ...);
size_t __fread_chk(void*, size_t, size_t, size_t, FILE*);
int __open_2(const char*, int);
int __open64_2(const char*, int);
int __openat_2(int, const char*, int);
int __openat64_2(int, const char*, int);
int __poll_chk(pollfd*, nfds_t, int, size_t);
int __ppoll_chk(pollfd*, nfds_t, const timespec*, const sigset_t*, size_t);
ssize_t __pread_chk(int, void*, size_t, off_t, size_t);
ssize_t __pread64_chk(int, void*, size_t, off64_t, size_t);
ssize_t __read_chk(int, void*, size_t, size_t);
ssize_t __recv_chk(int, void*, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void*, size_t, size_t, int, sockaddr*, socklen_t*);
int __vfprintf_chk(FILE*, int, const char*, va_list);
}
// NOLINTEND(bugprone-reserved-identifier)

#endif  // DWELL_TELEMETRY_PRELOAD_FORTIFIED_H_
