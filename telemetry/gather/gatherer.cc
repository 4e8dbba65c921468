#include "telemetry/gather/gatherer.h"

namespace dwell::internal {

void Gatherer::LookAt(std::span<const OverdueEvent> overdue) noexcept {
  try {
    if (setup_.place == RunSetup::Place::kOutside) parking_.Round();
    for (const OverdueEvent& event : overdue) LookAt(event);
  } catch (const std::bad_alloc&) {
    failed_at_.store(Now());
  }
}

bool Gatherer::ReadSurroundings(bool any_overdue) noexcept {
  try {
    const bool after_stall = after_stall_.exchange(false);
    const bool has_quota = throttling_.Read(after_stall);
    if (after_stall || any_overdue || Now() >= lost_cpu_time_due_) {
      lost_cpu_time_.Read();
      lost_cpu_time_due_ = Now() + state_.rate.Ticks(std::chrono::seconds(1));
    }
    const bool is_cpu_short = is_cpu_short_.exchange(false);
    if (is_cpu_short) neighbours_.NoteShortage();
    neighbours_.Follow();
    // New suspects show what they use only at their second reading.
    if (is_cpu_short &&
        (neighbours_.is_following() ? budget_.AllowsMore() : budget_.AllowsFirstLook()) &&
        neighbours_.Search())
      neighbours_known_at_ = Now() + state_.rate.Ticks(Neighbours::kBetweenReadings);
    search_due_at_.store(neighbours_.SearchDueAt());
    work_due_at_.store(has_quota || Now() <= neighbours_known_at_ ? kNoTick
                                                                  : neighbours_.FollowDueAt());
    return Now() > neighbours_known_at_ || !neighbours_.is_following();
  } catch (const std::bad_alloc&) {
    failed_at_.store(Now());
    return true;
  }
}

void Gatherer::LookAt(const OverdueEvent& overdue) {
  const RunningEvent& event = overdue.event;
  const EventKey key{event.thread_index, event.seq};
  const std::shared_ptr<WatchedProcess> process = state_.processes.Find(event.process);
  if (process == nullptr) return;
  if (!(overdue.is_news ? budget_.AllowsFirstLook() : budget_.AllowsMore())) {
    if (overdue.is_news)
      evidence_.Update(key, [](Evidence& each) { each.stacks_missing = "budget"; });
    return;
  }
  const Target& target = process->target();
  std::optional<ThreadWait> wait = ReadThreadWait(target, event.tid);
  // What was read counts only if the event was still running then. Without /proc, only the
  // observer's own process vouches for a thread's id.
  if (!IsStillRunning(state_.segment, event.thread_index, event.seq) ||
      (!wait && target.pid() != Target::kSelf))
    return;
  bool is_first = true;
  evidence_.Update(key, [&](Evidence& evidence) {
    const SeenWait* seen = wait ? evidence.Find(*wait) : nullptr;
    if (seen != nullptr) wait->object = seen->wait.object;
    is_first = wait && !wait->running() ? seen == nullptr : evidence.sample_period.count() == 0;
    if (wait) evidence.AddWait(*wait, event);
  });
  inspector_.Post({event, wait, is_first});
  // Whether a peer is reading shows only once what was on its way has been acknowledged.
  const bool may_learn_more = wait && wait->IsWrite() && !wait->object.peer_is_not_reading &&
                              wait->object.kind == ThreadWait::Object::Kind::kSocket;
  if (wait && wait->fd >= 0 && (is_first || may_learn_more)) {
    DescribeDescriptor(target, *wait);
    evidence_.Update(key, [&](Evidence& evidence) {
      if (SeenWait* seen = evidence.Find(*wait)) seen->wait.object = wait->object;
    });
  }
  FindClient(event, target);
}

// Now, since the connection may be closed by the time that the turn ends.
void Gatherer::FindClient(const RunningEvent& event, const Target& target) {
  const ThreadSlot* slot = state_.segment.Thread(event.thread_index);
  const RequestBuffers* buffers =
      slot != nullptr ? state_.segment.Find(slot->loop.buffers.Load()) : nullptr;
  if (buffers == nullptr) return;
  const EventKey key{event.thread_index, event.seq};
  const int fd = buffers->Latest().fd;
  bool is_wanted = false;
  evidence_.Update(key, [&](Evidence& evidence) {
    is_wanted =
        evidence.clients.size() < Evidence::kMaxClients && evidence.clients.try_emplace(fd).second;
  });
  const std::optional<Peer> peer = is_wanted ? target.PeerOf(fd) : std::nullopt;
  if (peer && IsStillRunning(state_.segment, event.thread_index, event.seq))
    evidence_.Update(key, [&](Evidence& evidence) { evidence.clients[fd] = peer->name; });
}

}  // namespace dwell::internal
