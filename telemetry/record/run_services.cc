#include "telemetry/record/run_services.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "telemetry/counters/counts.h"
#include "telemetry/os/real_os.h"
#include "telemetry/record/own_counters.h"
#include "telemetry/record/this_thread.h"

namespace dwell::internal {

RunServices::RunServices(const Setup& setup) : setup_(setup) {
  const auto note_program = [](dl_phdr_info* module, std::size_t /*size*/, void* self) {
    auto& services = *static_cast<RunServices*>(self);
    for (const ElfW(Phdr) & part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (part.p_type != PT_LOAD) continue;
      services.program_begin_ =
          std::min<std::uintptr_t>(services.program_begin_, module->dlpi_addr + part.p_vaddr);
      services.program_end_ = std::max<std::uintptr_t>(
          services.program_end_, module->dlpi_addr + part.p_vaddr + part.p_memsz);
    }
    return 1;  // The program comes first.
  };
  dl_iterate_phdr(note_program, this);
}

RunServices::~RunServices() { DWELL_ASSERT(attachment.services.load() != this); }

void RunServices::Lend() {
  attachment.oldest_stamp.store(setup_.oldest_stamp);
  attachment.services.store(this);
}

bool RunServices::Recall(std::chrono::steady_clock::time_point deadline) {
  attachment.services.store(nullptr);
  while (attachment.borrowers.load() != 0) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    RealOs().Sleep(std::chrono::microseconds(100));
  }
  setup_.segment.ForEachThread(
      [this](std::size_t /*index*/, ThreadSlot& slot) { CloseOwnCounters(slot); });
  return true;
}

// The memory comes straight from the kernel, since the host may be inside its allocator.
void RunServices::OpenOrCloseOwnCounters(ThreadSlot& slot, std::size_t resource) noexcept {
  const SharedSettings& settings = setup_.segment.header().settings;
  if (settings.any_own_baselines.load() == 0) return CloseOwnCounters(slot);
  OwnCounters*& own = own_counters_[slot.index];
  if (own != nullptr ||
      settings.resources[resource].baseline_interval_ticks.load() == SharedSettings::kNever ||
      !setup_.budget.TryTake(sizeof(OwnCounters))) {
    return;
  }
  void* memory = mmap(nullptr, sizeof(OwnCounters), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return setup_.budget.Give(sizeof(OwnCounters));
  own = new (memory) OwnCounters;
  slot.has_own_counters.store(1);
  slot.own.baseline.at = kNoTick;  // It has no counts to go with it.
  if (HasDescriptorFor(Purpose::kSchedstat))
    own->schedstat = Descriptor(setup_.os.OpenSchedstat(), Purpose::kSchedstat);
  own->set.Open(setup_.plan);
}

void RunServices::CloseOwnCounters(ThreadSlot& slot) noexcept {
  OwnCounters* own = std::exchange(own_counters_[slot.index], nullptr);
  if (own == nullptr) return;
  slot.has_own_counters.store(0);
  own->~OwnCounters();
  munmap(own, sizeof(OwnCounters));
  setup_.budget.Give(sizeof(OwnCounters));
}

// A stamp from steady_clock, or from the wall clock, looks like a tick of long ago. It gives itself
// away by being a moment ago on that clock, in some usual unit.
bool RunServices::IsForeignStamp(Tick ready_at, Tick delay_ticks) const noexcept {
  if (ready_at < setup_.oldest_stamp) return true;
  const double delay_ns = setup_.rate.Us(delay_ticks) * 1e3;
  if (delay_ns < 1e9) return false;
  for (const std::int64_t now_ns : {setup_.os.MonotonicNs(), setup_.os.WallNs()}) {
    for (const double unit_ns : {1.0, 1e3, 1e6, 1e9}) {
      const double age_ns = static_cast<double>(now_ns) - static_cast<double>(ready_at) * unit_ns;
      if (age_ns > -1e6 && age_ns < std::min(delay_ns / 2, 60e9)) return true;
    }
  }
  return false;
}

// Recall clears the pointer and then reads the count, so one side sees the other.
BorrowedServices::BorrowedServices() noexcept {
  attachment.borrowers.fetch_add(1);
  services_ = attachment.services.load();
  if (services_ == nullptr) attachment.borrowers.fetch_sub(1);
}

BorrowedServices::~BorrowedServices() {
  if (services_ != nullptr) attachment.borrowers.fetch_sub(1);
}

RunServices* HostThreadServices::Run() noexcept {
  if (!borrowed_) borrowed_.emplace();
  RunServices* run = borrowed_->operator->();
  return run != nullptr && run->setup_.segment.base() == this_thread.segment_base ? run : nullptr;
}

OwnCounters* HostThreadServices::Counters() noexcept {
  return Run() != nullptr ? Run()->own_counters_[slot_.index] : nullptr;
}

void HostThreadServices::ReadUsage(Edge edge, Reading& reading) noexcept {
  if (Run() == nullptr) return;
  OwnCounters* own = Counters();
  if (own != nullptr) own->set.DropLostGroups();
  if (own != nullptr && edge == Edge::kEnd) own->set.Read(own->latest);

  // A thread that reads so seldom keeps no descriptor.
  const bool briefly = (own == nullptr || !own->schedstat) && HasDescriptorFor(Purpose::kSchedstat);
  const int schedstat = briefly          ? Run()->os().OpenSchedstat()
                        : own != nullptr ? own->schedstat.get()
                                         : -1;
  reading.usage = UsageFrom(Run()->os().ReadThreadUsage(schedstat));
  if (briefly && schedstat >= 0) syscall(SYS_close, schedstat);

  if (own != nullptr && edge == Edge::kBaseline) own->set.Read(own->latest);
}

std::size_t HostThreadServices::CounterCount() noexcept {
  return Counters() != nullptr ? Run()->setup_.plan.entries().size() : 0;
}

void HostThreadServices::KeepCounters(std::size_t depth) noexcept {
  if (OwnCounters* own = Counters()) own->kept[depth] = own->baseline;
}

void HostThreadServices::AdoptCounters(const Reading& from, const Reading& to,
                                       bool usual) noexcept {
  OwnCounters* own = Counters();
  if (own == nullptr) return;
  if (usual) own->usual.Add(from, to, Run()->setup_.plan, &own->baseline, &own->latest);
  own->baseline = own->latest;
}

void HostThreadServices::WriteCounters(const OpenEvent& event, bool kept,
                                       PmuCount* counts) noexcept {
  const OwnCounters& own = *Counters();
  for (std::size_t i = 0; i < CounterCount(); ++i) {
    counts[i] =
        ToCount(own.set.Between(kept ? own.kept[event.depth] : own.baseline, own.latest, i));
  }
}

void HostThreadServices::WriteUsual(Reading& usual, PmuCount* counts) noexcept {
  const OwnCounters* own = Counters();
  if (own == nullptr) return;
  usual = own->usual.Total();
  for (std::size_t i = 0; i < CounterCount(); ++i) counts[i] = ToCount(own->usual.CountOf(i));
}

// Now, since the thread may have ended by the time that the observer could ask.
void HostThreadServices::WriteThreadName(char (&name)[16]) noexcept {
  if (Run() != nullptr) prctl(PR_GET_NAME, name);
}

// The kernel copies text from anywhere but the program, since it fails where a plain read of an
// unloaded library would crash.
std::string_view HostThreadServices::TextAt(std::uintptr_t address) noexcept {
  const RunServices* run = Run();
  if (run == nullptr || address == 0) return {};
  if (address >= run->program_begin_ && address < run->program_end_)
    return reinterpret_cast<const char*>(address);
  if (!run->setup_.may_read_memory) return {};
  // Each piece is copied whole or not at all, so the first ends with its page.
  const std::size_t first = std::min(sizeof text_, 4096 - address % 4096);
  const iovec from[] = {{reinterpret_cast<void*>(address), first},
                        {reinterpret_cast<void*>(address + first), sizeof text_ - first}};
  const iovec to{text_, sizeof text_};
  // Not the slot's thread id, which is whatever the run's Os says.
  const long size = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &to, 1UL, from, 2UL, 0UL);
  return size > 0 ? std::string_view(text_, strnlen(text_, size)) : std::string_view();
}

bool HostThreadServices::IsForeignStamp(Tick ready_at, Tick delay_ticks) noexcept {
  return Run() != nullptr && Run()->IsForeignStamp(ready_at, delay_ticks);
}

}  // namespace dwell::internal
