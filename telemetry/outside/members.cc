#include "telemetry/outside/members.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "telemetry/format/text.h"
#include "telemetry/requests/summary.h"

namespace dwell::outside {
namespace {

using internal::ProcessSlot;
using internal::Reporter;
using internal::SlotOwner;
using internal::ThreadSlot;
using std::chrono::milliseconds;

constexpr milliseconds kLongestUnseen{200};
// How long to wait for a parent to learn the status, and then to pass it on.
constexpr milliseconds kTimeToReap{1000};
constexpr milliseconds kTimeToTell{50};

// Calls visit(index, slot).
template <typename Visit>
void ForEachSlotOf(internal::Segment segment, std::size_t process, const Visit& visit) {
  segment.ForEachThread([&](std::size_t index, ThreadSlot& slot) {
    if (SlotOwner::Process(slot.owner.load()) == process) visit(index, slot);
  });
}

void RemoveIfSocket(const std::string& path) {
  if (struct stat file{}; lstat(path.c_str(), &file) == 0 && S_ISSOCK(file.st_mode))
    unlink(path.c_str());
}

}  // namespace

std::string Members::SocketNameOf(int pid) const {
  return format::WithInfix(socket_names_.socket_name, std::to_string(pid));
}

Members::Member* Members::Find(int pid) {
  for (auto& [index, member] : members_) {
    if (member.process->identity().pid == pid &&
        !(member.ending && member.ending->ran_another_program))
      return &member;
  }
  return nullptr;
}

bool Members::Has(int pid) const {
  return std::any_of(members_.begin(), members_.end(), [pid](const auto& each) {
    return each.second.process->identity().pid == pid;
  });
}

bool Members::AnyEnding() const {
  return std::any_of(members_.begin(), members_.end(),
                     [](const auto& each) { return each.second.ending.has_value(); });
}

void Members::Admit() {
  internal::SegmentHeader& header = state_.segment.header();
  if (header.joins.exchange(0) == 0) return;
  for (std::size_t index = 0; index < internal::kMaxProcesses; ++index) {
    if (is_taken_[index].load()) continue;
    if (const int pid = header.processes[index].pid.load(); pid > 0) Add(index, pid);
  }
  observer_.NoticeNewProcess();
}

void Members::Add(std::size_t index, int pid) {
  if (Member* earlier = Find(pid); earlier != nullptr && !earlier->ending) {
    BeginEnding(*earlier, Now(),
                /*ran_another_program=*/earlier->target.Look() != OtherProcess::State::kGone);
  }
  char program[ProcessSlot::kMaxProgramBytes];
  std::memcpy(program, state_.segment.header().processes[index].program, sizeof program);
  ProcessIdentity identity = setup_.os.Identity();
  identity.pid = pid;
  identity.program.assign(program, strnlen(program, sizeof program));

  std::unique_ptr<OtherProcess> found = OtherProcess::Find(
      setup_.os, pid, shared_, launch_, mapped_files_, state_.budget, identity.program);
  if (setup_.allowed.Allows(internal::DoubtfulCall::kPidfdOpen) &&
      setup_.allowed.Allows(internal::DoubtfulCall::kPidfdGetfd))
    found->OpenPidfd();
  OtherProcess& target = *found;
  members_.emplace(index, Member{state_.processes.Add(index, std::move(identity), std::move(found)),
                                 target, Now()});
  is_taken_[index].store(true);

  if (!socket_names_.socket_name.empty()) {
    [[maybe_unused]] const int linked =
        link(socket_names_.listening_at.c_str(), SocketNameOf(pid).c_str());
  }
  if (target.is_closed_to_us() && !std::exchange(told_of_closed_process_, true)) {
    observer_.Request([pid](Reporter& reporter) {
      reporter.notes().WriteNotice(fmt::format(
          "process {} is closed to dwell, so its records name no system call or function; "
          "start dwell run as root, or keep the process dumpable",
          pid));
    });
  }
}

void Members::BeginEnding(Member& member, Tick now, bool ran_another_program) {
  member.process->has_ended.store(true);
  Ending& ending = member.ending.emplace(Ending{now, ran_another_program});
  member.status_due = now + (ran_another_program ? 0 : state_.rate.Ticks(kTimeToReap));
  ForEachSlotOf(state_.segment, member.process->index(), [&](std::size_t index, ThreadSlot& slot) {
    if (const auto event = ReadRunningEvent(state_.segment, index, slot, 0, member.seen_at)) {
      const std::unique_ptr<internal::RequestBytes> request = ReadRequest(state_.segment, *event);
      ending.open_events.push_back(
          {*event,
           {},
           request != nullptr
               ? requests::Summary::Of(*request, setup_.options.log.show_requests).Text()
               : ""});
    }
    slot.outermost.seq.store(0);
  });
}

void Members::NoteEnded(int pid, int wait_status) {
  Member* member = Find(pid);
  if (member == nullptr) return;
  if (!member->ending) Look(*member, Now());
  if (member->ending) member->ending->wait_status = wait_status;
}

void Members::NoteStoodAside(int pid) {
  Member* member = Find(pid);
  if (member == nullptr || member->ending) return;
  Finish(*member);
  members_.erase(member->process->index());
}

void Members::Look(Member& member, Tick now) {
  const OtherProcess::State state = member.target.Look();
  if (state == OtherProcess::State::kRunning) {
    member.seen_at = now;
    return;
  }
  if (!member.ending) BeginEnding(member, now, state == OtherProcess::State::kReplaced);
  if (state == OtherProcess::State::kGone)
    member.status_due = std::min(member.status_due, now + state_.rate.Ticks(kTimeToTell));
}

void Members::Round() {
  const Tick now = Now();
  for (auto& [index, member] : members_) member.oldest_turn_began = now;
  state_.segment.ForEachThread([&](std::size_t /*index*/, ThreadSlot& slot) {
    const auto found = slot.outermost.seq.load() != 0
                           ? members_.find(SlotOwner::Process(slot.owner.load()))
                           : members_.end();
    if (found != members_.end())
      found->second.oldest_turn_began =
          std::min(found->second.oldest_turn_began, slot.outermost.began_at());
  });

  for (auto it = members_.begin(); it != members_.end();) {
    Member& member = it->second;
    // A turn that lasts may be one that its process has died in.
    const Tick turn_ticks = now - member.oldest_turn_began;
    const bool in_long_turn =
        turn_ticks > state_.rate.Ticks(milliseconds(2)) && now - member.seen_at > turn_ticks / 20;
    if (member.ending || in_long_turn || now - member.seen_at > state_.rate.Ticks(kLongestUnseen))
      Look(member, now);
    if (!member.ending)
      state_.segment.header().processes[it->first].questions.Answer(
          [&](int fd) { return member.target.KindOf(fd); });

    const bool is_done = member.ending && (member.ending->wait_status || now >= member.status_due);
    if (is_done) Finish(member);
    it = is_done ? members_.erase(it) : std::next(it);
  }
}

void Members::FinishThoseEnding() {
  for (auto& [index, member] : members_) member.status_due = 0;
  Round();
}

void Members::Finish(const Member& member) {
  const int pid = member.process->identity().pid;
  const auto has_the_pid = [pid](const auto& each) {
    return each.second.process->identity().pid == pid;
  };
  if (!socket_names_.socket_name.empty() &&
      std::count_if(members_.begin(), members_.end(), has_the_pid) == 1) {
    RemoveIfSocket(SocketNameOf(pid));
  }
  observer_.Request([this, process = member.process, ending = member.ending](Reporter& reporter) {
    const std::size_t index = process->index();
    reporter.FinishProcess(process);
    if (ending) WriteExit(reporter, process, *ending);
    reporter.RemoveProcess(*process);

    ForEachSlotOf(state_.segment, index, [](std::size_t /*index*/, ThreadSlot& slot) {
      slot.outermost.seq.store(0);
      slot.tid.store(0);
      slot.owner.store(SlotOwner::kNobody);
    });
    internal::SegmentHeader& header = state_.segment.header();
    header.processes[index].questions.Clear();
    header.processes[index].forked_at.set(kNoTick);
    header.processes[index].pid.store(0);
    is_taken_[index].store(false);
    header.joins.fetch_add(1);  // A process may have taken the slot between those two.
  });
}

}  // namespace dwell::outside
