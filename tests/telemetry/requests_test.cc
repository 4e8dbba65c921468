// The commands in the bytes that a client sent.

#include <gmock/gmock.h>

#include "telemetry/requests/summary.h"

namespace dwell::requests {
namespace {

using namespace std::string_literals;
using internal::RequestBytes;

struct Reads {
  std::string bytes;
  std::uint64_t uncopied = 0;
  std::uint64_t turn_from = 0;
  RequestBytes::Start start = RequestBytes::kSeen;
};

std::string Named(const Reads& reads, bool shows_targets = true) {
  RequestBytes request{.length = reads.bytes.size() + reads.uncopied,
                       .turn_from = reads.turn_from,
                       .start = reads.start};
  request.kept = static_cast<std::uint16_t>(reads.bytes.copy(request.bytes, sizeof request.bytes));
  const Summary summary = Summary::Of(request, shows_targets);
  return summary.commands.empty() ? "? " + std::string(summary.why_unknown) : summary.Text();
}

std::string Resp(std::initializer_list<std::string> words) {
  std::string text = "*" + std::to_string(words.size()) + "\r\n";
  for (const std::string& word : words)
    text += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  return text;
}

TEST(Requests, EachProtocolGivesItsVerbAndOnRequestItsTarget) {
  const std::pair<std::string, std::string> cases[] = {
      {Resp({"set", "user:7", "SECRET"}), "SET user:7"},
      {"KEYS user:*\r\n", "KEYS user:*"},
      {"\x82\x08\0\1\0\3a/#\0"s, "SUBSCRIBE a/#"},
      {"\x82\x09\0\1\0\0\3a/#\0"s, "SUBSCRIBE a/#"},
      {"\x30\x0b\0\3a/bSECRET"s, "PUBLISH a/b"},
      {"POST /orders?token=SECRET HTTP/1.1\r\nContent-Length: 6\r\n\r\nSECRET", "POST /orders"},
      {"GET http://host/a;SECRET HTTP/1.0\r\n\r\n", "GET /a"},
      {"set k 0 0 6\r\nSECRET\r\n", "set k"},
      {"use mail\r\n", "use mail"},
      {"SEND\ndestination:/queue/a\n\nSECRET\0"s, "SEND /queue/a"}};
  for (const auto& [bytes, text] : cases) {
    EXPECT_EQ(Named({bytes}), text);
    EXPECT_EQ(Named({bytes}, false), text.substr(0, text.find(' ')));
  }
}

TEST(Requests, ACredentialIsNeverATarget) {
  const std::pair<std::string, std::string> cases[] = {
      {Resp({"AUTH", "SECRET"}), "AUTH"},
      {Resp({"HELLO", "3", "AUTH", "me", "SECRET"}), "HELLO"},
      {Resp({"EVAL", "SECRET", "0"}), "EVAL"},
      {"auth SECRET\r\n", "AUTH"},
      {"\x10\x12\0\4MQTT\4\2\0\0\0\6SECRET"s, "CONNECT"},
      {"GET http://me:SECRET@host/ HTTP/1.1\r\n\r\n", "GET"},
      {"CONNECT\nlogin:me\npasscode:SECRET\n\n\0"s, "CONNECT"},
      {"put 0 0 9 6\r\nSECRET\r\n", "put"}};
  for (const auto& [bytes, text] : cases) EXPECT_EQ(Named({bytes}), text);
}

TEST(Requests, APayloadIsNeverTakenForACommand) {
  EXPECT_EQ(Named({Resp({"SET", "k", Resp({"FLUSHALL"})})}), "SET k");
  EXPECT_EQ(Named({"set k 0 0 11\r\nflush_all\r\n\r\n"}), "set k");
  EXPECT_EQ(Named({"PUT /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nGET /b HTTP/1.1\r\n\r\n"}),
            "PUT /a");
  EXPECT_EQ(Named({.bytes = Resp({"FLUSHALL"}), .start = RequestBytes::kNotSeen}),
            "? start_not_seen");
  EXPECT_EQ(Named({.bytes = Resp({"FLUSHALL"}), .start = RequestBytes::kOneByte}),
            "? start_not_seen");
  EXPECT_EQ(Named({Resp({"SECRET"})}), "? not_recognised");
  EXPECT_EQ(Named({"\x17\3\3\0\5hello"s}), "? tls");
}

TEST(Requests, APipelineGivesCountsAndSaysIfThereWasMore) {
  const std::string three = Resp({"GET", "a"}) + Resp({"KEYS", "*"}) + Resp({"GET", "b"});
  EXPECT_EQ(Named({three}), "a pipeline of 2 GET, 1 KEYS");
  EXPECT_EQ(Named({three, 100}), "a pipeline of 2 GET, 1 KEYS and more");
}

TEST(Requests, OnlyThoseThatReachIntoTheTurnCount) {
  const std::string first = Resp({"GET", "a"});
  EXPECT_EQ(Named({first + Resp({"DEL", "b"}), 0, first.size()}), "DEL b");
  EXPECT_EQ(Named({"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$9000\r\n", 9002, 8000}), "SET k");
  EXPECT_EQ(Named({first, 9000, 8000}), "? start_not_seen");
}

}  // namespace
}  // namespace dwell::requests
