#include "telemetry/report/hook_records.h"

#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

SlowRecord WithSharedFields(const auto& from, std::string_view json) {
  SlowRecord record;
  record.why = from.why;
  record.threshold_us = from.threshold_us.value_or(0);
  for (const auto& [key, value] : from.tags) record.tags.emplace(key, value);
  record.json = json;
  return record;
}

}  // namespace

SlowRecord ForHook(const format::SlowRecord& event, std::string_view json) {
  SlowRecord record = WithSharedFields(event, json);
  record.event = event.event;
  record.id = format::EventIdText(event.run, event.thread_index, event.seq);
  record.total_us = event.delay_us.value_or(0) + event.cost_us;
  record.resource = static_cast<int>(event.resource);
  record.thread_index = static_cast<int>(event.thread_index);
  record.seq = event.seq;
  record.verdict = format::NameOf(event.verdict);
  record.worst_bucket = event.worst_bucket;
  record.delay_us = event.delay_us;
  record.cost_us = event.cost_us;
  for (const auto& [name, bucket] : event.buckets) record.bucket_us.emplace(name, bucket.total_us);
  return record;
}

SlowRecord ForHook(const format::SlowFlowRecord& flow, std::string_view json) {
  SlowRecord record = WithSharedFields(flow, json);
  record.flow = flow.flow;
  record.id = format::FlowIdText(flow.run, flow.number);
  record.total_us = flow.total_us;
  for (const format::Stage& stage : flow.stages) {
    SlowRecord::Stage& own = record.stages.emplace_back();
    own.event = stage.event;
    own.delay_us = stage.delay_us;
    own.cost_us = stage.cost_us;
    own.waited_for = stage.waited_for;
  }
  record.tail_us = flow.tail_us;
  return record;
}

}  // namespace dwell::internal
