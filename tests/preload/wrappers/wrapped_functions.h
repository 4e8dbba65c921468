// Every function that the shim wraps: its name, a result that means success, and what the wrapper
// then tells the engine, as tracing_engine.cc writes it. The nth argument is 1000 + n if it is an
// int, and points to zeros if it is a pointer.

#ifndef DWELL_TESTS_PRELOAD_WRAPPERS_WRAPPED_FUNCTIONS_H_
#define DWELL_TESTS_PRELOAD_WRAPPERS_WRAPPED_FUNCTIONS_H_

#define DWELL_EACH_WRAPPED_FUNCTION(X)       \
  X(recv, 3, "recv()")                       \
  X(recvfrom, 3, "recv()")                   \
  X(recvmsg, 3, "recv()")                    \
  X(recvmmsg, 3, "recv()")                   \
  X(__recv_chk, 3, "recv()")                 \
  X(__recvfrom_chk, 3, "recv()")             \
  X(send, 3, "send()")                       \
  X(sendto, 3, "send()")                     \
  X(sendmsg, 3, "send()")                    \
  X(sendmmsg, 3, "send()")                   \
  X(sendfile, 3, "send()")                   \
  X(sendfile64, 3, "send()")                 \
  X(read, 3, "read 1001()")                  \
  X(readv, 3, "read 1001()")                 \
  X(__read_chk, 3, "read 1001()")            \
  X(write, 3, "write 1001()")                \
  X(writev, 3, "write 1001()")               \
  X(accept, 3, "accept() 3=socket")          \
  X(accept4, 3, "accept() 3=socket")         \
  X(connect, 0, "connect()")                 \
  X(getaddrinfo, 0, "resolve()")             \
  X(gethostbyname, 0, "resolve()")           \
  X(getnameinfo, 0, "resolve()")             \
  X(fsync, 0, "sync()")                      \
  X(fdatasync, 0, "sync()")                  \
  X(sync, 0, "sync()")                       \
  X(syncfs, 0, "sync()")                     \
  X(sync_file_range, 0, "sync()")            \
  X(msync, 0, "sync()")                      \
  X(sleep, 0, "sleep()")                     \
  X(usleep, 0, "sleep()")                    \
  X(nanosleep, 0, "sleep()")                 \
  X(clock_nanosleep, 0, "sleep()")           \
  X(open, 3, "file_io() 3=file")             \
  X(open64, 3, "file_io() 3=file")           \
  X(openat, 3, "file_io() 3=file")           \
  X(openat64, 3, "file_io() 3=file")         \
  X(__open_2, 3, "file_io() 3=file")         \
  X(__open64_2, 3, "file_io() 3=file")       \
  X(__openat_2, 3, "file_io() 3=file")       \
  X(__openat64_2, 3, "file_io() 3=file")     \
  X(creat, 3, "file_io() 3=file")            \
  X(creat64, 3, "file_io() 3=file")          \
  X(pread, 3, "file_io()")                   \
  X(pread64, 3, "file_io()")                 \
  X(__pread_chk, 3, "file_io()")             \
  X(__pread64_chk, 3, "file_io()")           \
  X(preadv, 3, "file_io()")                  \
  X(preadv64, 3, "file_io()")                \
  X(pwrite, 3, "file_io()")                  \
  X(pwrite64, 3, "file_io()")                \
  X(pwritev, 3, "file_io()")                 \
  X(pwritev64, 3, "file_io()")               \
  X(ftruncate, 0, "file_io()")               \
  X(ftruncate64, 0, "file_io()")             \
  X(fallocate, 0, "file_io()")               \
  X(fallocate64, 0, "file_io()")             \
  X(posix_fallocate, 0, "file_io()")         \
  X(posix_fallocate64, 0, "file_io()")       \
  X(rename, 0, "file_io()")                  \
  X(renameat, 0, "file_io()")                \
  X(unlink, 0, "file_io()")                  \
  X(unlinkat, 0, "file_io()")                \
  X(fopen, 0, "file_io()")                   \
  X(fopen64, 0, "file_io()")                 \
  X(fclose, 0, "file_io()")                  \
  X(pclose, 0, "file_io()")                  \
  X(fflush, 0, "file_io()")                  \
  X(fread, 3, "file_io[]")                   \
  X(__fread_chk, 3, "file_io[]")             \
  X(fgets, 3, "file_io[]")                   \
  X(__fgets_chk, 3, "file_io[]")             \
  X(fwrite, 3, "file_io[]")                  \
  X(fputs, 3, "file_io[]")                   \
  X(puts, 3, "file_io[]")                    \
  X(fprintf, 3, "file_io[]")                 \
  X(__fprintf_chk, 3, "file_io[]")           \
  X(vfprintf, 3, "file_io[]")                \
  X(__vfprintf_chk, 3, "file_io[]")          \
  X(socket, 3, " 3=socket")                  \
  X(socketpair, 0, " 0=socket 0=socket")     \
  X(pipe, 0, " 0=pipe 0=pipe")               \
  X(pipe2, 0, " 0=pipe 0=pipe")              \
  X(eventfd, 3, " 3=event")                  \
  X(timerfd_create, 3, " 3=event")           \
  X(signalfd, 3, " 3=event")                 \
  X(epoll_create, 3, " 3=epoll")             \
  X(epoll_create1, 3, " 3=epoll")            \
  X(dup, 3, " 3=unknown")                    \
  X(dup2, 3, " 3=unknown")                   \
  X(dup3, 3, " 3=unknown")                   \
  X(fcntl, 3, "")                            \
  X(fcntl64, 3, "")                          \
  X(close, 0, "write 1001( forget 1001)")    \
  X(close_range, 0, " forget 1001-1002")     \
  X(closefrom, 0, " forget 1001-4294967295") \
  X(fork, 3, "fork() spawned 3")             \
  X(vfork, 3, " spawned 3")                  \
  X(posix_spawn, 0, "fork() spawned 0")      \
  X(posix_spawnp, 0, "fork() spawned 0")     \
  X(system, 0, "fork()")                     \
  X(wait, 3, " ended 3:0")                   \
  X(waitpid, 3, " ended 3:0")                \
  X(wait3, 3, " ended 3:0")                  \
  X(wait4, 3, " ended 3:0")                  \
  X(waitid, 0, "")                           \
  X(epoll_wait, 3, "epoll 1004000{}")        \
  X(epoll_pwait, 3, "epoll 1004000{}")       \
  X(epoll_pwait2, 3, "epoll 0{}")            \
  X(poll, 3, "poll 1003000{}")               \
  X(__poll_chk, 3, "poll 1003000{}")         \
  X(ppoll, 3, "poll 0{}")                    \
  X(__ppoll_chk, 3, "poll 0{}")              \
  X(select, 3, "poll 0{}")                   \
  X(pselect, 3, "poll 0{}")                  \
  X(pthread_cond_wait, 0, "park<>")          \
  X(pthread_cond_timedwait, 0, "park<>")     \
  X(pthread_cond_clockwait, 0, "park<>")     \
  X(pthread_barrier_wait, 0, "park<>")       \
  X(pthread_join, 0, "park<>")               \
  X(cnd_wait, 0, "park<>")                   \
  X(cnd_timedwait, 0, "park<>")              \
  X(syscall, 0, "park<>")                    \
  X(sem_wait, 0, "park<>")                   \
  X(sem_timedwait, 0, "park<>")              \
  X(sem_clockwait, 0, "park<>")              \
  X(pause, 0, "park<>")                      \
  X(sigsuspend, 0, "park<>")                 \
  X(sigwait, 0, "park<>")                    \
  X(sigwaitinfo, 0, "park<>")                \
  X(sigtimedwait, 0, "park<>")               \
  X(pthread_mutex_lock, 0, "lock[]")         \
  X(pthread_mutex_timedlock, 0, "lock[]")    \
  X(pthread_mutex_clocklock, 0, "lock[]")    \
  X(pthread_rwlock_rdlock, 0, "lock[]")      \
  X(pthread_rwlock_wrlock, 0, "lock[]")      \
  X(pthread_spin_lock, 0, "lock[]")          \
  X(flock, 0, "lock()")                      \
  X(malloc, 0, "alloc[]")                    \
  X(calloc, 0, "alloc[]")                    \
  X(realloc, 0, "alloc[]")                   \
  X(free, 0, "alloc[]")                      \
  X(posix_memalign, 0, "alloc[]")            \
  X(aligned_alloc, 0, "alloc[]")             \
  X(memalign, 0, "alloc[]")

#endif  // DWELL_TESTS_PRELOAD_WRAPPERS_WRAPPED_FUNCTIONS_H_
