// An engine that only writes down what the wrappers tell it. A thread is in a turn from its first
// wait on. Like the wrappers it needs libc alone, so the two make a shim that shows what they need.

#include <cstddef>

#include "dwell/internal/linkage.h"
#include "telemetry/preload/turn.h"
#include "telemetry/preload/wait.h"
#include "tests/preload/wrappers/trace.h"

namespace dwell::preload {
namespace {

constexpr const char* kCallKinds[] = {"recv",    "send",    "file_io", "sync",  "accept",
                                      "connect", "resolve", "fork",    "sleep", "poll",
                                      "lock",    "alloc",   "wait"};
constexpr const char* kDescriptorKinds[] = {"unknown", "file", "socket", "pipe", "event", "epoll"};
constexpr unsigned kDescriptors = 256;

DescriptorKind kinds[kDescriptors];
DWELL_THREAD_LOCAL bool in_turn = false;
DWELL_THREAD_LOCAL char trace[256];
DWELL_THREAD_LOCAL std::size_t length = 0;

void Put(char letter) {
  if (const std::size_t at = length; at + 1 < sizeof trace) {
    trace[at] = letter;
    length = at + 1;
  }
}

void Add(const char* text) {
  while (*text != '\0') Put(*text++);
}

void Add(std::uint64_t number) {
  std::uint64_t place = 1;
  while (number / place >= 10) place *= 10;
  for (; place > 0; place /= 10) Put(static_cast<char>('0' + number / place % 10));
}

void Trace(auto... parts) { (Add(parts), ...); }

const char* NameOf(CallKind kind) { return kCallKinds[static_cast<int>(kind)]; }

}  // namespace

bool InTurn() noexcept { return in_turn; }
bool Wraps(CallKind) noexcept { return true; }

void BeginCall(CallStamp&, CallKind kind, const void*) noexcept { Trace(NameOf(kind), "("); }
void EndCall(CallStamp&) noexcept { Trace(")"); }
void BeginCheapCall(CallStamp&, CallKind kind, const void*) noexcept { Trace(NameOf(kind), "["); }
void EndCheapCall(CallStamp&) noexcept { Trace("]"); }
void EndSampledCall(CallKind, std::uint64_t, const void*) noexcept {}
void BeginClose(CallStamp&, int fd, const void*) noexcept { Trace("write ", fd, "("); }
void BeginPark(CallStamp&, const void*) noexcept { Trace("park<"); }
void EndPark(CallStamp&) noexcept { Trace(">"); }

void BeginTransfer(CallStamp&, int fd, bool is_write, const void*) noexcept {
  Trace(is_write ? "write " : "read ", fd, "(");
}

void BeginOnSocket(CallStamp&, int, CallKind kind, const void*) noexcept {
  Trace(NameOf(kind), "(");
}
void EndRead(CallStamp&, ReadResult, const ReadBytes&) noexcept { Trace(")"); }
void EndWrite(CallStamp&) noexcept { Trace(")"); }

void BeginWait(CallStamp&, const Wait& wait) noexcept {
  Trace(wait.is_epoll() ? "epoll" : wait.is_sleep() ? "sleep" : "poll", " ", wait.timeout_us, "{");
}

void EndWait(CallStamp&, int) noexcept {
  in_turn = true;
  Trace("}");
}

DescriptorKind KindOf(int fd) noexcept {
  return static_cast<unsigned>(fd) < kDescriptors ? kinds[fd] : DescriptorKind::kUnknown;
}

void SetKind(int fd, DescriptorKind kind) noexcept {
  if (static_cast<unsigned>(fd) < kDescriptors) kinds[fd] = kind;
  Trace(" ", fd, "=", kDescriptorKinds[static_cast<int>(kind)]);
}

void ForgetKinds(unsigned first, unsigned last) noexcept {
  for (unsigned fd = first; fd <= last && fd < kDescriptors; ++fd) kinds[fd] = {};
  Trace(" forget ", first);
  if (last != first) Trace("-", last);
}

void SetTrait(int, DescriptorTrait, bool) noexcept {}
void NoteSignalfd() noexcept {}
void NoteForked() noexcept {}
void StandAside() noexcept {}

void NoteSpawned(pid_t child) noexcept { Trace(" spawned ", child); }
void NoteChildEnded(pid_t child, int status) noexcept { Trace(" ended ", child, ":", status); }

}  // namespace dwell::preload

const char* TakeTrace() {
  using dwell::preload::length, dwell::preload::trace;
  trace[length] = '\0';
  length = 0;
  return trace;
}
