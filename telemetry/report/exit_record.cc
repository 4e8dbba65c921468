#include "telemetry/report/exit_record.h"

#include <fmt/core.h>

#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::internal {

std::string AddOpenEvents(const std::vector<UnfinishedEvent>& events, const Names& names,
                          const RecordClock& clock, format::ExitRecord& record) {
  const UnfinishedEvent* longest = nullptr;
  for (const UnfinishedEvent& event : events) {
    format::LastEvent& last = record.open_events.emplace_back();
    last.thread_index = event.thread_index;
    last.seq = event.seq;
    last.resource = event.id.resource();
    last.event = names.Of(event.id.type());
    last.begin_us = clock.MonotonicUs(event.begin);
    if (event.age_ticks > 0) last.cost_us = clock.Us(event.age_ticks);
    last.tid = event.tid;
    if (event.open_bucket) last.bucket = names.Of(*event.open_bucket);
    for (const TagText& tag : event.tags) last.tags.emplace_back(tag.key(), tag.value());
    last.request = event.request;
    if (longest == nullptr || event.age_ticks > longest->age_ticks) longest = &event;
  }
  if (longest == nullptr || longest->age_ticks <= longest->threshold_ticks) return "";

  std::string text = fmt::format(
      ", at least {} into {}", format::DurationText(clock.Us(longest->age_ticks)),
      format::WorkText(names.Of(longest->id.type()), longest->seq, !record.is_recovered));
  if (longest->open_bucket) text += fmt::format(", in {}", names.Of(*longest->open_bucket));
  std::string about = longest->request;
  for (const TagText& tag : longest->tags)
    about += fmt::format("{}{}={}", about.empty() ? "" : ", ", tag.key(), tag.value());
  return about.empty() ? text : fmt::format("{} ({})", text, about);
}

}  // namespace dwell::internal
