// The processes that have taken a slot in the segment, each from then until its last record.
// For one thread.

#ifndef DWELL_TELEMETRY_OUTSIDE_MEMBERS_H_
#define DWELL_TELEMETRY_OUTSIDE_MEMBERS_H_

#include <atomic>
#include <bitset>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "telemetry/observe/observer.h"
#include "telemetry/outside/other_process.h"
#include "telemetry/outside/process_records.h"

namespace dwell::outside {

class Members {
 public:
  // Each member gets a name of its own for the control socket: `socket_name` with its pid in it.
  struct SocketNames {
    std::string socket_name;  // Empty if there is no socket.
    std::string listening_at;
  };

  Members(const internal::RunSetup& setup, internal::RunState& state, internal::Observer& observer,
          const SharedSegment& shared, Launch launch, SocketNames socket_names)
      : setup_(setup),
        state_(state),
        observer_(observer),
        shared_(shared),
        launch_(launch),
        socket_names_(std::move(socket_names)) {}

  // Takes on the processes that have joined since the last call.
  void Admit();
  // Answers their questions, and has the last records written for those that have ended.
  void Round();

  void NoteEnded(int pid, int wait_status);
  void NoteStoodAside(int pid);

  bool empty() const { return members_.empty(); }
  bool Has(int pid) const;
  // Whether any has ended, and is waiting only to learn how.
  bool AnyEnding() const;
  // Stops waiting for the statuses of the processes that have ended.
  void FinishThoseEnding();

 private:
  struct Member {
    std::shared_ptr<internal::WatchedProcess> process;
    OtherProcess& target;
    Tick seen_at;
    Tick oldest_turn_began = kNoTick;
    std::optional<Ending> ending;
    Tick status_due = kNoTick;  // It waits no longer than this to learn how it ended.
  };

  void Add(std::size_t index, int pid);
  Member* Find(int pid);
  void Look(Member& member, Tick now);
  void BeginEnding(Member& member, Tick now, bool ran_another_program);
  // Without an ending, the member gets no exit record.
  void Finish(const Member& member);
  std::string SocketNameOf(int pid) const;

  const internal::RunSetup& setup_;
  internal::RunState& state_;
  internal::Observer& observer_;
  const SharedSegment& shared_;
  const Launch launch_;
  const SocketNames socket_names_;

  MappedFiles mapped_files_;
  std::map<std::size_t, Member> members_;  // By slot.
  // From a slot's admission until the reporter has freed it.
  std::array<std::atomic<bool>, internal::kMaxProcesses> is_taken_{};
  bool told_of_closed_process_ = false;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_MEMBERS_H_
