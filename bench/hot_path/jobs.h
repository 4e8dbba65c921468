// A job is a loop to be timed against a loop of bare clock reads.

#ifndef DWELL_BENCH_HOT_PATH_JOBS_H_
#define DWELL_BENCH_HOT_PATH_JOBS_H_

#include <benchmark/benchmark.h>

#include <functional>
#include <string>
#include <vector>

#include "bench/watched.h"

namespace dwell::bench {

// Does its work `times` times. With two threads it runs on both at once.
using Loop = std::function<void(int times)>;

struct Job {
  std::string name;
  Loop loop;
  Loop reference;
  bool also_on_two_threads = false;
  Loop less = nullptr;  // If set, the job is what `loop` adds to this.
};

std::vector<Job> DwellJobs();
std::vector<Job> FlowJobs();
std::vector<Job> CJobs();
std::vector<Job> PeerJobs();

}  // namespace dwell::bench

#endif  // DWELL_BENCH_HOT_PATH_JOBS_H_
