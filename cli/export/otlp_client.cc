#include "cli/export/otlp_client.h"

#include <fmt/core.h>

#include <random>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "cli/command.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr std::size_t kMostAnswerBytes = 4 << 20;
constexpr seconds kTimeout{10};
constexpr std::chrono::milliseconds kFirstBackoff{500};
constexpr seconds kLongestBackoff{30};
constexpr int kTooLarge = 413;

bool IsRetryable(int status) {
  return status == 0 || status == 429 || (status >= 502 && status <= 504);
}

// In seconds, or as a date.
std::optional<nanoseconds> ParseRetryAfter(const std::string& text) {
  if (std::uint32_t count = 0; absl::SimpleAtoi(text, &count)) return seconds(count);
  absl::Time time;
  if (!absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", text, &time, nullptr)) return std::nullopt;
  return absl::ToChronoNanoseconds(
      std::clamp(time - absl::Now(), absl::ZeroDuration(), absl::Hours(24)));
}

// Empty if the JSON has no such member. A number is given as its text.
std::string MemberOf(const nlohmann::json& json, const char* pointer) {
  const nlohmann::json::json_pointer path(pointer);
  if (!json.is_object() || !json.contains(path)) return "";
  return json[path].is_string()   ? json[path].get<std::string>()
         : json[path].is_number() ? json[path].dump()
                                  : "";
}

}  // namespace

OtlpClient::OtlpClient(Setup setup) : setup_(std::move(setup)) {
  const std::string& url = setup_.url;
  const std::size_t path_at = std::min(url.find('/', url.find("://") + 3), url.size());
  path_ = url.size() - path_at > 1 ? url.substr(path_at) : "/v1/traces";
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      path_at == url.find("://") + 3 || !client_.emplace(url.substr(0, path_at)).is_valid())
    throw Exit(format::Quoted(url) + " is not like http://127.0.0.1:4318", kBadUsage);
  client_->set_connection_timeout(kTimeout);
  client_->set_read_timeout(kTimeout);
  client_->set_write_timeout(kTimeout);

  headers_ = {{"Content-Type", "application/json"}, {"User-Agent", "dwell/" DWELL_VERSION}};
  for (const std::string& header : setup_.headers) {
    const std::size_t equals = header.find('=');
    // The value may be a credential, so it is not repeated.
    if (equals == 0 || equals == header.npos || header.find_first_of("\r\n") != header.npos)
      throw Exit("--header needs NAME=VALUE, on one line", kBadUsage);
    headers_.emplace(header.substr(0, equals), header.substr(equals + 1));
  }
}

OtlpClient::Answer OtlpClient::Post(const std::string& body) {
  Answer answer;
  httplib::Request request;
  request.method = "POST";
  request.path = path_;
  request.headers = headers_;
  request.body = body;
  request.content_receiver = [&answer](const char* data, std::size_t size, std::uint64_t /*offset*/,
                                       std::uint64_t /*total*/) {
    return answer.body.append(data, size).size() <= kMostAnswerBytes;
  };
  const httplib::Result result = client_->send(request);
  // The specification has this count as a failure that is not tried again.
  if (answer.body.size() > kMostAnswerBytes)
    return {.status = -1, .failure = "its answer is over 4 MiB"};
  if (!result) return {.failure = httplib::to_string(result.error())};
  answer.status = result->status;
  answer.failure = fmt::format("HTTP {}", answer.status);
  answer.retry_after = ParseRetryAfter(result->get_header_value("Retry-After"));
  return answer;
}

OtlpClient::Answer OtlpClient::PostUntilSettled(const std::string& body) {
  std::minstd_rand random(std::random_device{}());
  const auto deadline = std::chrono::steady_clock::now() + setup_.retry_for;
  for (nanoseconds backoff = kFirstBackoff;;
       backoff = std::min<nanoseconds>(2 * backoff, kLongestBackoff)) {
    Answer answer = Post(body);
    if (!IsRetryable(answer.status)) return answer;
    // The jitter keeps many exporters from coming back together.
    const nanoseconds pause = std::max(
        answer.retry_after.value_or(backoff / 2 + backoff * static_cast<int>(random() % 100) / 100),
        backoff / 8);
    gave_up_ = std::chrono::steady_clock::now() + pause > deadline;
    if (!gave_up_ && backoff == kFirstBackoff)
      Warn(fmt::format("the receiver cannot take spans now ({}); trying again", answer.failure));
    if (gave_up_ || (gave_up_ = !setup_.wait(pause))) return answer;
  }
}

std::size_t OtlpClient::Send(std::span<const review::OtlpSpans::Span> spans) {
  gave_up_ = false;
  const Answer answer = PostUntilSettled(review::OtlpSpans::Request(spans));
  // The same request must not be sent again, but its halves are other requests.
  if (answer.status == kTooLarge && spans.size() > 1) {
    const std::size_t lost = Send(spans.first(spans.size() / 2));
    return lost +
           (gave_up_ ? spans.size() - spans.size() / 2 : Send(spans.subspan(spans.size() / 2)));
  }

  const nlohmann::json reply =
      nlohmann::json::parse(answer.body, nullptr, /*allow_exceptions=*/false);
  const auto after_colon = [](const std::string& text) {
    return text.empty() ? "" : ": " + format::Quoted(text);
  };
  if (answer.status / 100 != 2) {
    Warn(fmt::format("the receiver did not take {} ({}){}", review::Plural(spans.size(), "span"),
                     answer.failure, after_colon(MemberOf(reply, "/message"))));
    return spans.size();
  }
  std::size_t rejected = 0;
  const std::string remark = MemberOf(reply, "/partialSuccess/errorMessage");
  if (absl::SimpleAtoi(MemberOf(reply, "/partialSuccess/rejectedSpans"), &rejected) &&
      rejected > 0) {
    Warn(fmt::format("the receiver rejected {} of {}{}", rejected,
                     review::Plural(spans.size(), "span"), after_colon(remark)));
    return std::min(rejected, spans.size());
  }
  if (!remark.empty()) Warn("the receiver warns" + after_colon(remark));
  return 0;
}

}  // namespace dwell::cli
