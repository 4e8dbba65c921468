// The counters of one thread, ready for a Sampler or a RegionProfiler.
//
// Open and use a Meter on the thread that it is to measure. In the child of a fork it starts again
// by itself; a section that spans the fork has only its elapsed time there.

#ifndef DWELL_PMU_METER_H_
#define DWELL_PMU_METER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dwell/pmu/catalog.h"
#include "dwell/pmu/counters.h"
#include "dwell/pmu/export.h"
#include "dwell/pmu/metrics.h"

namespace dwell::pmu {

struct MeterOptions {
  // With neither, the default metrics, and those of the default events that fit on the PMU at once.
  std::vector<std::string> events = {};
  std::vector<std::string> metrics = {};
  CatalogOptions catalog = {};
  UserReads user_reads = UserReads::kNever;
  // Told what cannot be counted. By default each notice goes to stderr once for the process.
  std::function<void(std::string_view)> on_notice = {};
};

class DWELL_PMU_EXPORT Meter {
 public:
  // It fails for a bad name or table, never for what the host lacks: timing always works.
  static absl::StatusOr<std::unique_ptr<Meter>> Open(const MeterOptions& options = {});

  const Selection& selection() const { return selection_; }
  const CounterPlan& plan() const { return plan_; }

 private:
  friend class RegionProfiler;
  friend class Sampler;

  // One end of a section.
  struct Mark {
    std::int64_t at_ns;
    std::uint32_t opening;
    Reading reading;
  };

  Meter(Selection selection, CounterPlan plan);

  inline void MarkBegin(Mark& mark) noexcept;
  inline void MarkEnd(Mark& mark) const noexcept;
  // Event `index` of the selection.
  inline Value Between(const Mark& begin, const Mark& end, std::size_t index) const noexcept;

  Selection selection_;
  CounterPlan plan_;
  CounterSet set_;
  std::uint32_t opening_ = 0;  // Readings of different openings cannot be compared.
};

}  // namespace dwell::pmu

#endif  // DWELL_PMU_METER_H_
