// Every recording call, for disabled.sh to compile out.

#include <dwell/dwell.h>

int main() {
  const dwell::EventType type = dwell::RegisterEvent("turn");
  const dwell::Bucket bucket = dwell::RegisterBucket("alloc");
  const dwell::SpanType span = dwell::RegisterSpan("request");
  if (!dwell::Start().ok()) return 1;
  dwell::ProfileManager& profile = dwell::ProfileManager::Get(0);
  profile.SetMode(dwell::Mode::kProfile);
  profile.PrepareThread(type, {bucket}, {span});
  {
    dwell::Event event(profile, type, dwell::Now());
    const dwell::Cost cost(bucket);
    event.Lap(bucket);
    event.Count(dwell::RegisterCounter("dequeued"));
    event.Tag("queue", "orders");
    event.EndSpan(span, dwell::Now());
  }
  dwell::Event handed_in(profile, type, dwell::kNoTick, dwell::Now());
  handed_in.AddCost(bucket, 1);
  handed_in.End(dwell::Now());
  profile.RecordSpan(type, span, dwell::Now(), dwell::Now());
  dwell::Mark("done");
  dwell::Stop();
}
