#include "telemetry/run/embedding.h"

#include <dlfcn.h>
#include <pthread.h>

#include "telemetry/gather/modules.h"
#include "telemetry/record/managers.h"
#include "telemetry/record/name_registry.h"
#include "telemetry/record/this_thread.h"

namespace dwell::internal {
namespace {

constinit std::atomic<Embedding*> this_embedding{nullptr};
constinit Embedding* parents_embedding = nullptr;

void RefreshThresholds() {
  try {
    if (const std::shared_ptr<RunState> state = Embedding::Get().state()) state->settings.Refresh();
  } catch (const std::bad_alloc&) {
    // The type keeps its resource's threshold.
  }
}

void AfterForkInParent() {
  ModuleMap::UnlockAfterFork();
  if (const Segment* segment = attachment.segment.load())
    segment->header().processes[kEmbeddedProcess].forked_at.set(Now());
}

// dwell may be linked into a plug-in. Threads end, and the process forks, long after its dlclose.
void KeepCodeLoaded() {
  Dl_info module{};
  if (dladdr(reinterpret_cast<void*>(&KeepCodeLoaded), &module) == 0) return;
  if (dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) dlerror();
}

}  // namespace

// It allocates nothing and takes no lock, since other threads may have held any at the fork.
void Embedding::ResetInChild() {
  const KeepErrno keep_errno;
  ModuleMap::UnlockAfterFork();
  UnlockNamesInChild();
  Managers::TurnAllOff();
  DetachInChild();
  CloseDescriptorsInChild();
  if (Embedding* inherited = this_embedding.exchange(nullptr)) {
    inherited->segments_.UnshareInChild();
    parents_embedding = inherited;
  }
}

bool Embedding::HooksWork() {
  static const bool work = [] {
    KeepCodeLoaded();
    OnNewEventType(RefreshThresholds);
    return pthread_atfork(ModuleMap::LockForFork, AfterForkInParent, ResetInChild) == 0 &&
           WatchThreadExits();
  }();
  return work;
}

Embedding& Embedding::Get() {
  Embedding* embedding = this_embedding.load();
  if (embedding != nullptr) return *embedding;
  HooksWork();
  auto made = std::make_unique<Embedding>();
  made->parent_ = parents_embedding;
  return this_embedding.compare_exchange_strong(embedding, made.get()) ? *made.release()
                                                                       : *embedding;
}

absl::Status Embedding::Start(const Options& options) {
  const MutexLock lock(run_mutex_);
  if (run_ != nullptr)
    return absl::FailedPreconditionError("dwell is running already; call Stop first");
  run_ = std::make_unique<Run>();
  try {
    absl::Status status = BeginRun(options);
    if (!status.ok()) EndRun();
    return status;
  } catch (...) {
    EndRun();
    throw;
  }
}

absl::Status Embedding::BeginRun(const Options& options) {
  Run& run = *run_;
  absl::StatusOr<std::unique_ptr<RunSetup>> setup =
      RunSetup::Make(options, RunSetup::Place::kEmbedded);
  if (!setup.ok()) return setup.status();
  RunSetup& fresh_setup = **setup;
  run.setup = *std::move(setup);
  const TickRate rate = run.setup->clock.rate;

  if (const std::shared_ptr<RunState> earlier = state()) earlier->statistics.Detach();
  const absl::StatusOr<Segment> attached = segments_.BeginRun(fresh_setup);
  if (!attached.ok()) return attached.status();
  const Segment segment = *attached;
  run.state =
      std::make_shared<RunState>(segment, ++runs_started_, rate, options.limits.memory_bytes);
  for (const auto& [index, resource] : options.resources) {
    if (!resource.name.empty()) ProfileManager::Get(index).SetName(resource.name);
  }
  ShareNames();
  run.state->processes.Add(kEmbeddedProcess, run.setup->identity,
                           std::make_unique<Target>(run.setup->os, run.state->budget));

  run.observer = std::make_shared<Observer>(run.setup, run.state);
  if (!options.control.socket.empty()) {
    if (absl::Status status = run.observer->OpenControlSocket(options.control.socket); !status.ok())
      return status;
  }
  if (absl::Status status = run.observer->OpenLog(); !status.ok()) return status;

  run.services = std::make_unique<RunServices>(RunServices::Setup{
      .segment = segment,
      .os = run.setup->os,
      .plan = run.setup->counters().plan(),
      .budget = run.state->budget,
      .rate = rate,
      .oldest_stamp = run.setup->clock.replaced_another ? Now() : 0,
      .may_read_memory = run.setup->allowed.Allows(DoubtfulCall::kProcessVmReadv)});
  run.services->Lend();
  segment.header().run_number.store(run.state->run_number);
  segment.AskThreadsToCheck();
  {
    const MutexLock lock(state_mutex_);
    ModesAndThresholds settings = ModesAndThresholds::From(options);
    for (const Change& change : std::exchange(early_changes_, {})) settings.Apply(change);
    state_ = run.state;
    state_->settings.Begin(
        std::move(settings),
        {.always_own_baselines = !run.setup->observer_reads_threads(), .listener = Managers::Copy});
  }
  return run.observer->Start();
}

void Embedding::EndRun() {
  std::unique_ptr<Run> run = std::move(run_);
  bool is_reusable = true;
  if (run->state != nullptr) {
    const auto deadline =
        std::chrono::steady_clock::now() + run->setup->options.limits.stop_deadline;
    run->state->settings.End();
    const bool recalled =
        run->services == nullptr ||
        run->services->Recall(deadline - run->setup->options.limits.stop_deadline / 2);
    run->state->segment.header().run_number.store(0);
    // A thread that was left behind may yet take from the segment what belongs to the next run.
    if (run->observer != nullptr && !run->observer->Stop(deadline)) is_reusable = false;
    run->observer = nullptr;
    if (!recalled) {
      is_reusable = false;
      kept_for_stragglers_.push_back(std::move(run));
    }
  }
  segments_.EndRun(is_reusable);
  StopClock();
}

void Embedding::Stop() {
  const MutexLock lock(run_mutex_);
  if (run_ != nullptr) EndRun();
}

void Embedding::Poll() {
  const MutexLock lock(run_mutex_);
  if (run_ != nullptr) run_->observer->Poll();
}

void Embedding::Apply(const Change& change) {
  const MutexLock lock(state_mutex_);
  if (state_ != nullptr && state_->settings.Apply(change)) return;
  std::erase_if(early_changes_, [&change](const Change& old) {
    return old.resource == change.resource && old.event == change.event &&
           old.flow == change.flow && old.mode.has_value() == change.mode.has_value();
  });
  early_changes_.push_back(change);
}

std::shared_ptr<RunState> Embedding::state() const {
  const MutexLock lock(state_mutex_);
  return state_;
}

}  // namespace dwell::internal
