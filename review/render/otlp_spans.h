// Slow flows and events as OpenTelemetry spans, in the JSON form of OTLP.

#ifndef DWELL_REVIEW_RENDER_OTLP_SPANS_H_
#define DWELL_REVIEW_RENDER_OTLP_SPANS_H_

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "review/read/records.h"

namespace dwell::review {

// Gathers spans until they are taken. It needs the records' details.
class OtlpSpans {
 public:
  // Without a `service`, a run's spans go by the program that its header names.
  explicit OtlpSpans(std::string service) : service_(std::move(service)) {}

  void Add(const Record& record);

  std::size_t count() const { return spans_.size(); }
  std::size_t bytes() const { return bytes_; }

  struct Span {
    std::string resource;  // These two are JSON.
    std::string span;
  };
  std::vector<Span> Take();

  // One ExportTraceServiceRequest, on one line.
  static std::string Request(std::span<const Span> spans);

 private:
  void AddEvent(const format::SlowRecord& event);
  void AddFlow(const format::SlowFlowRecord& flow);
  void Keep(const format::Origin& origin, const nlohmann::ordered_json& span);

  const std::string service_;
  std::map<std::string, std::string, std::less<>> programs_;  // By run.
  std::vector<Span> spans_;
  std::size_t bytes_ = 0;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_OTLP_SPANS_H_
