#ifndef DWELL_SCHEDULER_SIM_CONTEXT_H_
#define DWELL_SCHEDULER_SIM_CONTEXT_H_

#include <cstddef>

#include "scheduler_sim/channels/flows_in_flight.h"
#include "scheduler_sim/faults/injector.h"
#include "scheduler_sim/ledger/ledger.h"
#include "scheduler_sim/platform/platform.h"
#include "scheduler_sim/queues/buffer_pool.h"
#include "scheduler_sim/workload/workload.h"

namespace dwell::sim {

// What all the parts of one resource share. `workload` and `machine` must outlive it.
struct Context {
  Context(const Workload& workload, std::size_t resource, const Platform& machine)
      : index(resource),
        spec(workload.resources[resource]),
        platform(machine),
        pool(spec.PoolBuffers(), spec.LargestMessageBytes()),
        ledger(spec),
        flows(spec.destinations.size()),
        faults(workload.faults, resource, machine) {}

  const std::size_t index;
  const ResourceSpec& spec;
  const Platform platform;
  BufferPool pool;
  Ledger ledger;
  std::vector<FlowsInFlight> flows;  // By destination.
  FaultInjector faults;
};

}  // namespace dwell::sim

#endif  // DWELL_SCHEDULER_SIM_CONTEXT_H_
