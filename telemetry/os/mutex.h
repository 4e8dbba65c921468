// A mutex that Clang's thread-safety analysis can follow.

#ifndef DWELL_TELEMETRY_OS_MUTEX_H_
#define DWELL_TELEMETRY_OS_MUTEX_H_

#include <mutex>

#if defined(__clang__)
#define DWELL_THREAD_SAFETY(attribute) __attribute__((attribute))
#else
#define DWELL_THREAD_SAFETY(attribute)
#endif

#define DWELL_GUARDED_BY(mutex) DWELL_THREAD_SAFETY(guarded_by(mutex))
#define DWELL_REQUIRES(mutex) DWELL_THREAD_SAFETY(requires_capability(mutex))

namespace dwell::internal {

class DWELL_THREAD_SAFETY(capability("mutex")) Mutex {
 public:
  void Lock() DWELL_THREAD_SAFETY(acquire_capability())
      DWELL_THREAD_SAFETY(no_thread_safety_analysis) {
    mutex_.lock();
  }
  void Unlock() DWELL_THREAD_SAFETY(release_capability())
      DWELL_THREAD_SAFETY(no_thread_safety_analysis) {
    mutex_.unlock();
  }

  // Tells the analysis what it cannot see from within a lambda. It checks nothing.
  void AssumeHeld() const DWELL_THREAD_SAFETY(assert_capability()) {}

 private:
  std::mutex mutex_;
};

class DWELL_THREAD_SAFETY(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) DWELL_THREAD_SAFETY(acquire_capability(mutex)) : mutex_(mutex) {
    mutex_.Lock();
  }
  MutexLock(const MutexLock&) = delete;
  ~MutexLock() DWELL_THREAD_SAFETY(release_capability()) { mutex_.Unlock(); }

 private:
  Mutex& mutex_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_MUTEX_H_
