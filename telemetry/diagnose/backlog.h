// Says what grew in a backlog, by comparing its turns with those before it.

#ifndef DWELL_TELEMETRY_DIAGNOSE_BACKLOG_H_
#define DWELL_TELEMETRY_DIAGNOSE_BACKLOG_H_

#include <string>

#include "dwell/snapshot.h"
#include "telemetry/format/event_records.h"

namespace dwell::internal {

// Some turns of one loop.
struct Turns {
  // Leaves `some` of them out.
  Turns Without(const Turns& some) const;

  std::uint64_t count = 0;
  double cost_us = 0;
  std::map<std::string, double, std::less<>> bucket_us;
};

// `record` has its length and any usual rate. This fills in its other figures and `grew`, which
// refers to `behind`, and returns its sentence.
std::string ExplainBacklog(const Turns& behind, const Turns& usual, format::BacklogRecord& record);

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_DIAGNOSE_BACKLOG_H_
