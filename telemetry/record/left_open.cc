// Finds an event that was left open across a co_await, before it adopts the events of others.
//
// An Event that is declared in a coroutine lies in the coroutine's frame, off the thread's stack,
// so it is told where it was made. A later event is within it only if it begins deeper on the stack
// and is no coroutine's, or if it is declared in the same call of the same function. Otherwise the
// coroutine must have been suspended. Its event is then parked, and is measured at its end with no
// verdict, since nobody knows when it ran.

#include <string_view>

#include "dwell/event.h"
#include "telemetry/record/suspension.h"

namespace dwell::internal {
namespace {

// A thread keeps so many. Past that, the oldest is dropped.
constexpr std::size_t kMostLeftOpen = 256;

bool HasReturned(const EventHome& outer, std::uintptr_t stack_pointer, const EventHome* inner) {
  if (inner == nullptr) return stack_pointer > outer.stack_pointer;
  return stack_pointer != outer.stack_pointer || inner->function != outer.function ||
         inner->line <= outer.line;
}

// The list runs through `next_parked`, newest first. Returns the link to the first that matches.
template <typename Matches>
OpenEvent* Unlink(const Matches& matches) {
  if (this_thread.slot == nullptr) return nullptr;
  std::atomic<std::uint32_t>* link = &this_thread.slot->first_left_open;
  for (std::size_t age = 0;
       OpenEvent* parked = this_thread.segment->Find(Offset<OpenEvent>{link->load()}); ++age) {
    if (matches(*parked, age)) {
      link->store(parked->next_parked.load());
      return parked;
    }
    link = &parked->next_parked;
  }
  return nullptr;
}

bool DropFromAge(std::size_t least_age) {
  OpenEvent* parked =
      Unlink([least_age](const OpenEvent& /*each*/, std::size_t age) { return age >= least_age; });
  if (parked == nullptr) return false;
  FreeParked(*parked);
  CountLoss(format::HealthCounter::kAbandoned);
  return true;
}

// An Event that a constructor makes, or the standard library as in std::make_unique, is meant to
// outlive that call. A constructor's signature has a class but no result.
bool MayBeInCoroutine(const Site& site) {
  constexpr std::size_t kNone = std::string_view::npos;
  const std::string_view signature = site.function;
  const std::string_view name = signature.substr(0, signature.find('('));
  const bool is_constructor =
      name.find(' ') == kNone && name.find("::") != kNone && signature.find("<lambda") == kNone;
  return !is_constructor && std::string_view(site.file).find("/c++/") == kNone;
}

}  // namespace

void ParkLeftOpen(OpenEvent*& open, std::uintptr_t stack_pointer, const EventHome* home,
                  const OpenEvent* until) noexcept {
  while (open != until && (open->extras & kIsOffStack) != 0 &&
         HasReturned(open->more.home, stack_pointer, home)) {
    OpenEvent& event = *open;
    open = this_thread.segment->FrameOf(*this_thread.slot, std::size_t{event.depth} - 1);
    if (event.orphaned_seq.load() == Peek(event.seq)) {
      Abandon(event);
      continue;
    }
    CountLoss(format::HealthCounter::kLeftOpen);
    OpenEvent* parked = ParkEvent(event, std::nullopt, {});
    if (parked == nullptr) continue;
    std::atomic<std::uint32_t>& first = this_thread.slot->first_left_open;
    parked->next_parked.store(first.exchange(this_thread.segment->OffsetOf(*parked).bytes));
    DropFromAge(kMostLeftOpen);
  }
}

OpenEvent* TakeLeftOpen(Ticket ticket) noexcept {
  if (!IsOwn(static_cast<OpenEvent&>(*ticket.frame))) return nullptr;
  return Unlink(
      [ticket](const OpenEvent& each, std::size_t /*age*/) { return each.Holds(ticket.seq); });
}

void DropLeftOpen() noexcept {
  while (DropFromAge(0)) {
  }
}

Ticket BeginOffStack(ProfileManager& profile, EventType type, Tick ready_at, Site site) noexcept {
  if (!MayBeInCoroutine(site)) return Begin(profile, type, ready_at);
  const EventHome home{StackPointerOfCaller(),
                       reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),
                       reinterpret_cast<std::uintptr_t>(site.function), site.line};
  if (const std::intptr_t word = innermost; word != 0 && word != kBusy) {
    MarkBusy();
    OpenEvent* open = EventOf(word);
    ParkLeftOpen(open, home.stack_pointer, &home);
    SetInnermost(WordOf(open));
  }
  const Ticket ticket = Begin(profile, type, ready_at);
  if (ticket.frame != nullptr && IsOpen(ticket)) {
    auto& event = static_cast<OpenEvent&>(*ticket.frame);
    event.more.home = home;
    event.extras |= kIsOffStack;
  }
  return ticket;
}

}  // namespace dwell::internal
