#include "review/read/line_parser.h"

#include <fmt/core.h>

#include <tuple>

#include "review/read/key_of.h"
#include "review/read/normalize.h"
#include "review/read/record_reader.h"

namespace dwell::review {
namespace {

static_assert(kLinePadding >= simdjson::SIMDJSON_PADDING);

// A line with no record at its first few braces has none.
constexpr int kMaxStarts = 4;

constexpr std::string_view kInArray = "records must not be in a JSON array; jq -c '.[]' frees them";

std::string Explain(simdjson::error_code error, std::string_view json) {
  if (error == simdjson::DEPTH_ERROR) return fmt::format("it nests deeper than {}", kMaxJsonDepth);
  if (error == simdjson::UTF8_ERROR) return "it is not UTF-8";
  const std::size_t last = json.find_last_not_of(" \t\r");
  if (last == 0) return "a record must be on one line; with jq, add -c";
  if (json.find("}\r{") != json.npos) return "its records end in CR, and need LF or CRLF";
  if (json.substr(0, last + 1).ends_with("}]") && json.find("},{\"v\":") != json.npos)
    return std::string(kInArray);
  return json[last] == '}' ? "it is not valid JSON" : "it is cut short";
}

template <typename Kind>
struct WholeLine {
  static void Fields(auto& self, auto& field) {
    format::Envelope::Fields(self.envelope, field);
    Kind::Fields(self.record, field);
  }

  format::Envelope envelope;
  Kind& record;
};

// Empties a record for the next line, and keeps the room in its lists.
struct Clearer {
  template <typename T>
  void operator()(std::string_view /*key*/, T& member, format::FieldFlags = format::kPlain) {
    if constexpr (requires { T::Fields(member, *this); }) {
      T::Fields(member, *this);
    } else if constexpr (requires { member.clear(); }) {
      member.clear();
    } else if constexpr (requires { member.reset(); }) {
      member.reset();
    } else if constexpr (std::is_enum_v<T>) {
      member = T::kUnknown;
    } else {
      member = T();
    }
  }
  static void OtherCounts(format::Named<std::uint64_t>& counts) { counts.clear(); }
};

// One record of each kind.
template <typename Variant>
struct SlotsFor;
template <typename... Kinds>
struct SlotsFor<std::variant<const Kinds*...>> {
  using Type = std::tuple<Kinds...>;
};

}  // namespace

class LineParser::Reader {
 public:
  explicit Reader(Detail detail) : detail_(detail) {
    if (parser_.allocate(64 << 10, kMaxJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  ParsedLine Parse(std::string_view line, bool may_unwrap) {
    std::size_t start = line.find('{');
    if (start == line.npos) {
      if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
      if (line == "[" || line == "[\r") return {.fault = std::string(kInArray)};
      // A crash, or a truncation under a writer, can leave NULs.
      const bool blank = line.find_first_not_of(std::string_view(" \t\r\0", 4)) == line.npos;
      return {.fault = blank ? "" : "it holds no JSON", .is_foreign = true};
    }
    std::string first_fault;
    bool torn = false;
    for (int attempt = 0; attempt < kMaxStarts && start != line.npos; ++attempt) {
      const std::string_view json = line.substr(start);
      JsonValue root;
      const simdjson::error_code error =
          parser_.parse(json.data(), json.size(), false).get(root.element);
      if (error == simdjson::SUCCESS) {
        ParsedLine parsed = Read(root, json, may_unwrap);
        if (torn && (parsed.fault.empty() || parsed.version == 0)) {
          parsed.is_foreign = false;
          parsed.fault =
              parsed.version != 0 ? "a torn record is in front of a whole one" : first_fault;
        }
        return parsed;
      }
      if (error == simdjson::MEMALLOC) throw std::bad_alloc();
      if (first_fault.empty()) first_fault = Explain(error, json);
      // What follows a torn record starts as dwell wrote it. Any other brace was part of a prefix.
      torn = torn || json.starts_with("{\"");
      start = line.find(torn ? "{\"v\":" : "{", start + 1);
    }
    return {.fault = first_fault, .is_foreign = !torn};
  }

 private:
  ParsedLine Read(const JsonValue& root, std::string_view json, bool may_unwrap) {
    ParsedLine parsed;
    try {
      const std::optional<JsonValue> version = root.Member(version_key_);
      const std::optional<JsonValue> kind = root.Member(kind_key_);
      if (!version || !kind) return Unwrap(root, may_unwrap);
      parsed.version = version->Count();
      if (parsed.version == 0) version->Refuse("a format version");
      if (parsed.version <= format::kLogVersion) parsed.record = ReadKind(root, kind->Text(), json);
    } catch (const BadRecord& bad) {
      parsed.fault = bad.cause;
    }
    return parsed;
  }

  ParsedLine Unwrap(const JsonValue& root, bool may_unwrap) {
    std::optional<JsonValue> inner = root.Member("log");
    if (!inner) inner = root.Member("MESSAGE");
    if (!inner && root.element["MESSAGE"].is_null())
      return {.fault = "journalctl has blanked it, as it does any field over 4 KiB; add --all"};
    if (!inner || !may_unwrap)
      return {.fault = R"(it is JSON, but has no "v" and "kind")", .is_foreign = true};
    std::string_view text = inner->Text();
    if (text.ends_with('\n')) text.remove_suffix(1);
    unwrapped_.assign(text).append(kLinePadding, ' ');
    return Parse({unwrapped_.data(), text.size()}, /*may_unwrap=*/false);
  }

  std::optional<Record> ReadKind(const JsonValue& root, std::string_view kind,
                                 std::string_view json) {
    std::optional<Record> record;
    const auto try_one = [&](auto& slot) {
      if (kind == slot.kKind) record = ReadInto(slot, root, json);
      return record.has_value();
    };
    std::apply([&](auto&... slot) { static_cast<void>((try_one(slot) || ...)); }, slots_);
    return record;
  }

  template <typename Kind>
  Record ReadInto(Logged<Kind>& record, const JsonValue& root, std::string_view json) {
    constexpr bool kIsEvent = std::is_base_of_v<format::EventOrigin, Kind>;
    const bool with_detail = detail_ >= (kIsEvent ? Detail::kOfEvents : Detail::kOfAll);
    Clearer clearer;
    Kind::Fields(record, clearer);
    WholeLine<Kind> line{.record = record};
    const std::string_view missing = RecordReader(root, with_detail).Fill(line);
    if (!missing.empty()) RefuseWithout(missing);
    Normalize(record, with_detail);
    record.json = json;
    return &record;
  }

  const Detail detail_;
  const std::string_view version_key_ = KeyOf(&format::Envelope::version);
  const std::string_view kind_key_ = KeyOf(&format::Envelope::kind);
  simdjson::dom::parser parser_;
  std::string unwrapped_;
  SlotsFor<Record>::Type slots_;
};

LineParser::LineParser(Detail detail) : reader_(std::make_unique<Reader>(detail)) {}

LineParser::~LineParser() = default;

ParsedLine LineParser::Parse(std::string_view line) {
  if (line.size() > kMaxLineBytes)
    return {.fault = fmt::format("it is longer than {} MiB", kMaxLineBytes >> 20)};
  return reader_->Parse(line, /*may_unwrap=*/true);
}

std::optional<Record> LineParser::ParseKept(std::string_view json) {
  kept_.assign(json).append(kLinePadding, ' ');
  return Parse({kept_.data(), json.size()}).record;
}

}  // namespace dwell::review
