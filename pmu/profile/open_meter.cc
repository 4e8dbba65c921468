#include <cstdio>
#include <mutex>
#include <set>

#include "dwell/pmu/meter.h"

namespace dwell::pmu {
namespace {

void NoticeOnce(std::string_view notice) {
  // Never destroyed: a thread may open a meter while the process exits.
  static auto& said = *new std::set<std::string>;
  static constinit std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto [text, added] = said.emplace(notice);
  if (added) std::fprintf(stderr, "dwell: %s\n", text->c_str());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Meter>> Meter::Open(const MeterOptions& options) {
  const absl::StatusOr<Catalog> catalog = Catalog::Load(options.catalog);
  if (!catalog.ok()) return catalog.status();
  absl::StatusOr<Selection> selection = catalog->Select(options.events, options.metrics);
  if (!selection.ok()) return selection.status();
  absl::StatusOr<CounterPlan> plan = CounterPlan::Make(
      selection->events(),
      {.only_what_fits = selection->is_default(), .user_reads = options.user_reads},
      *options.catalog.kernel);
  if (!plan.ok()) return plan.status();

  std::vector<std::string> notices = selection->notices();
  notices.push_back(plan->Notice());
  for (const std::string& notice : notices) {
    if (!notice.empty()) options.on_notice ? options.on_notice(notice) : NoticeOnce(notice);
  }
  return std::unique_ptr<Meter>(new Meter(*std::move(selection), *std::move(plan)));
}

Meter::Meter(Selection selection, CounterPlan plan)
    : selection_(std::move(selection)), plan_(std::move(plan)) {
  set_.Open(plan_);
}

}  // namespace dwell::pmu
