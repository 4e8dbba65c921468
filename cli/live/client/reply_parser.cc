#include "cli/live/client/reply_parser.h"

#include "review/read/record_reader.h"

namespace dwell::live {

template <typename Kind>
std::optional<Received<Kind>> ParseReply(const std::string& line) {
  const auto parser = std::make_shared<simdjson::dom::parser>();
  review::JsonValue root;
  if (parser->parse(line).get(root.element) != simdjson::SUCCESS) return std::nullopt;
  Received<Kind> reply;
  reply.document = parser;
  reply.version = 0;
  try {
    if (!review::RecordReader(root, /*with_detail=*/true).Fill<Kind>(reply).empty())
      return std::nullopt;
  } catch (const review::BadRecord&) {
    return std::nullopt;
  }
  return reply;
}

template std::optional<Received<format::Reply>> ParseReply(const std::string&);
template std::optional<Received<format::MetricsReply>> ParseReply(const std::string&);
template std::optional<Received<format::StatsReply>> ParseReply(const std::string&);

}  // namespace dwell::live
