// Times each job in slices of a few milliseconds, each beside a slice of its reference, and reports
// the median ratio. A shared machine's speed drifts too much to compare separate runs.

#include <dwell/dwell.h>
#include <pthread.h>

#include <atomic>
#include <thread>

#include "bench/hot_path/jobs.h"
#include "bench/measure.h"

namespace dwell::bench {
namespace {

constexpr int kSlice = 20'000;

void Compare(benchmark::State& state, const std::function<double()>& job,
             const std::function<double()>& reference) {
  std::vector<double> ratios;
  std::vector<double> times_ns;
  for ([[maybe_unused]] auto turn : state) {
    const double reference_seconds = reference();
    const double seconds = job();
    ratios.push_back(seconds / reference_seconds);
    times_ns.push_back(seconds * 1e9 / kSlice);
    state.SetIterationTime(seconds);
  }
  state.counters["ratio"] = Median(ratios);
  state.counters["ns_each"] = Median(times_ns);
}

double TimeSlice(const Loop& loop) {
  return Seconds([&] { loop(kSlice); });
}

// Times a slice while a second thread runs `other` throughout.
double TimeSliceBeside(const Loop& loop, const Loop& other) {
  std::atomic<bool> running = false;
  const std::jthread second([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      other(500);
      running = true;
    }
  });
  while (!running) std::this_thread::yield();
  return TimeSlice(loop);
}

void Register(const std::string& name, const std::function<double()>& job,
              const std::function<double()>& reference) {
  benchmark::RegisterBenchmark(name.c_str(), Compare, job, reference)
      ->UseManualTime()
      ->Iterations(200)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace dwell::bench

int main(int argc, char** argv) {
  using namespace dwell::bench;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  StartOrExit();
  for (const std::vector<Job>& jobs : {DwellJobs(), FlowJobs(), CJobs(), PeerJobs()}) {
    for (const Job& job : jobs) {
      const auto alone = [job] {
        return TimeSlice(job.loop) - (job.less ? TimeSlice(job.less) : 0);
      };
      Register(job.name, alone, [job] { return TimeSlice(job.reference); });
      if (!job.also_on_two_threads) continue;
      Register(
          "two_threads/" + job.name, [job] { return TimeSliceBeside(job.loop, job.loop); }, alone);
    }
  }
  // What two threads cost on this machine when they share nothing at all.
  Register(
      "two_threads/bare_reads", [] { return TimeSliceBeside(BareReads<10>, BareReads<10>); },
      [] { return TimeSlice(BareReads<10>); });
  benchmark::RunSpecifiedBenchmarks();
}
