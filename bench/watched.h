// The run and the event that the benchmarks of recording share.

#ifndef DWELL_BENCH_WATCHED_H_
#define DWELL_BENCH_WATCHED_H_

#include <dwell/dwell.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

namespace dwell::bench {

inline const EventType kTurn = RegisterEvent("turn");
inline const Bucket kRecv = RegisterBucket("recv");
inline const Bucket kAlloc = RegisterBucket("alloc");
inline const Bucket kEnqueue = RegisterBucket("enqueue");
inline const Bucket kSend = RegisterBucket("send");

// The log goes to `path`, and nothing to stderr.
inline void StartOrExit(Options options = {}, const std::string& path = "/dev/null",
                        bool recorder_in_file = true) {
  options.log.path = path;
  options.log.readable = false;
  if (recorder_in_file) options.recorder.path = "/dev/shm/dwell-bench-" + std::to_string(getpid());
  if (const absl::Status status = Start(options); !status.ok()) {
    std::cerr << status.message() << '\n';
    std::exit(1);
  }
}

// As real work would, this keeps the compiler from holding dwell's state in registers.
DWELL_INLINE void Work() { asm volatile("" ::: "memory"); }

DWELL_INLINE void OneCost(Bucket bucket) {
  {
    const Cost cost(bucket);
    Work();
  }
  Work();
}

DWELL_INLINE void FourCosts() {
  OneCost(kRecv);
  OneCost(kAlloc);
  OneCost(kEnqueue);
  OneCost(kSend);
}

DWELL_INLINE void EventWithFourCosts(ProfileManager& profile, EventType type, Tick ready_at) {
  const Event event(profile, type, ready_at);
  FourCosts();
}

// The counter's instruction alone, without Now()'s choice of clock.
inline Tick BareRead() {
  Tick ticks = internal::ReadCpuTicks();
  asm volatile("" : "+r"(ticks));
  return ticks;
}

// Unlike a bare read, it waits for what came before.
inline Tick OrderedRead() {
#if defined(__x86_64__)
  asm volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#endif
  return BareRead();
}

template <typename Step>
double TimeUs(const Step& step) {
  const Tick began = OrderedRead();
  step();
  return ToMicroseconds(OrderedRead() - began);
}

inline void Spin(std::chrono::nanoseconds time) {
  for (const Tick until = Now() + ToTicks(time); Now() < until;) {
  }
}

// How many events with four Costs, each followed by `work`, fit into the time.
inline double EventsIn(std::chrono::nanoseconds time, std::chrono::nanoseconds work = {}) {
  ProfileManager& profile = ProfileManager::Get(0);
  double events = 0;
  for (Tick now = Now(), until = now + ToTicks(time); now < until; now = Now()) {
    for (int i = 0; i < 100; ++i) {
      EventWithFourCosts(profile, kTurn, now);
      if (work.count() > 0) Spin(work);
    }
    events += 100;
  }
  return events;
}

template <int kReads>
void BareReads(int times) {
  for (int i = 0; i < times; ++i) {
#pragma GCC unroll 10
    for (int read = 0; read < kReads; ++read) BareRead();
  }
}

}  // namespace dwell::bench

#endif  // DWELL_BENCH_WATCHED_H_
