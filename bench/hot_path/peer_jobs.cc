// The same jobs, done the way a daemon would do them without dwell. Each peer gets bare reads, and
// keeps the delay, the cost and four buckets.

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#ifdef DWELL_HAS_PROMETHEUS
#include <prometheus/histogram.h>
#endif
#ifdef DWELL_HAS_HDR_HISTOGRAM
#include <hdr/hdr_histogram.h>
#endif

#include <algorithm>
#include <array>
#include <memory>

#include "bench/hot_path/jobs.h"

namespace dwell::bench {
namespace {

template <typename Series>
DWELL_INLINE void TimeScope(Series& series) {
  const Tick began = BareRead();
  benchmark::ClobberMemory();
  series.Add(BareRead() - began);
}

template <typename Series, typename AfterEvent>
void AddPeer(std::vector<Job>& jobs, const std::string& name, bool thread_safe,
             const AfterEvent& after_event) {
  const auto all = std::make_shared<std::array<Series, 6>>();
  const auto one_scope = [all](int times) {
    for (int i = 0; i < times; ++i) TimeScope((*all)[2]);
  };
  const auto whole_event = [all, after_event](int times) {
    const Tick ready_at = BareRead();
    for (int i = 0; i < times; ++i) {
      const Tick began = BareRead();
      for (int bucket = 2; bucket < 6; ++bucket) TimeScope((*all)[bucket]);
      (*all)[0].Add(began - ready_at);
      (*all)[1].Add(BareRead() - began);
      after_event(*all);
    }
  };
  jobs.push_back({"cost/" + name, one_scope, BareReads<2>});
  jobs.push_back({"four_costs/" + name, whole_event, BareReads<10>, thread_safe});
}

struct CountTotalMax {
  void Add(Tick ticks) {
    ++count;
    total += ticks;
    max = std::max(max, ticks);
  }

  Tick count = 0;
  Tick total = 0;
  Tick max = 0;
};

#ifdef DWELL_HAS_PROMETHEUS
struct PrometheusSeries {
  void Add(Tick ticks) { histogram.Observe(static_cast<double>(ticks)); }

  prometheus::Histogram histogram{
      {1e2, 3e2, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, 3e6, 1e7, 3e7, 1e8}};
};
#endif

#ifdef DWELL_HAS_HDR_HISTOGRAM
struct HdrSeries {
  HdrSeries() { hdr_init(1, std::int64_t{1} << 44, 2, &histogram); }
  HdrSeries(const HdrSeries&) = delete;
  ~HdrSeries() { hdr_close(histogram); }

  void Add(Tick ticks) const { hdr_record_value(histogram, static_cast<std::int64_t>(ticks)); }

  hdr_histogram* histogram = nullptr;
};
#endif

}  // namespace

std::vector<Job> PeerJobs() {
  std::vector<Job> jobs;
  // To /dev/null, which flatters it: a disk can only add.
  const auto logger = std::make_shared<spdlog::logger>(
      "peer", std::make_shared<spdlog::sinks::basic_file_sink_mt>("/dev/null"));
  AddPeer<CountTotalMax>(jobs, "log_line", false, [logger](std::array<CountTotalMax, 6>& all) {
    logger->info("delay {} cost {} recv {}/{}/{} alloc {}/{}/{} enqueue {}/{}/{} send {}/{}/{}",
                 all[0].total, all[1].total, all[2].count, all[2].total, all[2].max, all[3].count,
                 all[3].total, all[3].max, all[4].count, all[4].total, all[4].max, all[5].count,
                 all[5].total, all[5].max);
    all = {};
  });
#ifdef DWELL_HAS_PROMETHEUS
  AddPeer<PrometheusSeries>(jobs, "prometheus_cpp", true, [](auto& /*all*/) {});
#endif
#ifdef DWELL_HAS_HDR_HISTOGRAM
  AddPeer<HdrSeries>(jobs, "hdr_histogram", false, [](auto& /*all*/) {});
#endif
  return jobs;
}

}  // namespace dwell::bench
