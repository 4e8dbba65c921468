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
  const dwell::KeyType key = dwell::RegisterKey("topic");
  dwell::Flow flow(dwell::RegisterFlow("publish"));
  flow.Key(key, "orders");
  flow.SetTraceParent("");
  flow.Wait(bucket);
  dwell::Flow branch = flow.Fork();
  {
    dwell::Event stage(profile, type, flow);
    stage.Join(branch);
    stage.SetType(type);
    stage.SetReadyAt(dwell::TickFromRealtime(timespec{}));
    stage.Suspend(bucket);
    stage.Resume();
    const dwell::Cost labelled(bucket, "label");
    dwell::Tag("id", 7);
    dwell::Key(key, "orders");
  }
  branch = std::move(flow);
  branch.End();
  dwell::Mark("done");
  dwell::Dump("timeout");
  dwell::Flush();
  dwell::FlushFromSignal("SIGTERM");
  dwell::Stop();
}
