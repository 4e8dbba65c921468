// What the bytes that the shim copied say of a turn's request.

#ifndef DWELL_TELEMETRY_REQUESTS_SUMMARY_H_
#define DWELL_TELEMETRY_REQUESTS_SUMMARY_H_

#include <string>

#include "telemetry/format/evidence_records.h"
#include "telemetry/segment/request_buffers.h"

namespace dwell::requests {

struct Summary {
  // `request` may hold anything. Only with `shows_targets` is there a target.
  static Summary Of(const internal::RequestBytes& request, bool shows_targets);

  // "DEL", or "a pipeline of 3 GET, 1 KEYS"; empty if it is unknown.
  std::string Text() const;

  std::string_view protocol;
  format::Named<std::uint64_t> commands;  // In the order that they first came in.
  bool has_more = false;
  std::string target;            // Of a single command.
  std::string_view why_unknown;  // "tls", "start_not_seen" or "not_recognised".
};

}  // namespace dwell::requests

#endif  // DWELL_TELEMETRY_REQUESTS_SUMMARY_H_
