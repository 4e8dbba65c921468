// Sends spans to an OTLP/HTTP endpoint, by the rules of the specification.

#ifndef DWELL_CLI_EXPORT_OTLP_CLIENT_H_
#define DWELL_CLI_EXPORT_OTLP_CLIENT_H_

#include <httplib.h>

#include <chrono>
#include <span>
#include <string>

#include "review/render/otlp_spans.h"

namespace dwell::cli {

class OtlpClient {
 public:
  struct Setup {
    std::string url;                   // With no path, /v1/traces.
    std::vector<std::string> headers;  // Each is NAME=VALUE.
    std::chrono::nanoseconds retry_for = std::chrono::minutes(1);
    // Sleeps between two tries. False to give up.
    std::function<bool(std::chrono::nanoseconds)> wait;
  };

  // Throws Exit if the URL or a header is not one.
  explicit OtlpClient(Setup setup);

  // Returns how many the receiver did not take, and says why on stderr.
  std::size_t Send(std::span<const review::OtlpSpans::Span> spans);

  // Whether the last Send ran out of time without an answer that settled it.
  bool gave_up() const { return gave_up_; }

 private:
  struct Answer {
    int status = 0;  // 0 if there was none.
    std::string body;
    std::string failure;
    std::optional<std::chrono::nanoseconds> retry_after;
  };

  Answer Post(const std::string& body);
  Answer PostUntilSettled(const std::string& body);

  const Setup setup_;
  std::string path_;
  httplib::Headers headers_;
  std::optional<httplib::Client> client_;
  bool gave_up_ = false;
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_EXPORT_OTLP_CLIENT_H_
