// Redis and Valkey. A command is an array of strings, "*2\r\n$3\r\nGET\r\n$1\r\nk\r\n", or a line.

#include <utility>

#include "absl/strings/ascii.h"
#include "telemetry/requests/decoder.h"

namespace dwell::requests {
namespace {

// Their first argument is a key, a pattern or a channel.
constexpr std::string_view kRespWithKey =
    "APPEND BITCOUNT BITFIELD BITFIELD_RO BITPOS BLMOVE BLPOP BRPOP BRPOPLPUSH BZPOPMAX BZPOPMIN "
    "COPY "
    "DECR DECRBY DEL DUMP EXISTS EXPIRE EXPIREAT EXPIRETIME GEOADD GEODIST GEOHASH GEOPOS "
    "GEORADIUS "
    "GEORADIUSBYMEMBER GEORADIUSBYMEMBER_RO GEORADIUS_RO GEOSEARCH GEOSEARCHSTORE GET GETBIT "
    "GETDEL "
    "GETEX GETRANGE GETSET HDEL HEXISTS HEXPIRE HGET HGETALL HGETDEL HGETEX HINCRBY HINCRBYFLOAT "
    "HKEYS "
    "HLEN HMGET HMSET HPERSIST HPEXPIRE HRANDFIELD HSCAN HSET HSETEX HSETNX HSTRLEN HTTL HVALS "
    "INCR "
    "INCRBY INCRBYFLOAT KEYS LCS LINDEX LINSERT LLEN LMOVE LPOP LPOS LPUSH LPUSHX LRANGE LREM LSET "
    "LTRIM MGET MOVE MSET MSETNX PERSIST PEXPIRE PEXPIREAT PEXPIRETIME PFADD PFCOUNT PFMERGE "
    "PSETEX "
    "PSUBSCRIBE PTTL PUBLISH PUNSUBSCRIBE RENAME RENAMENX RESTORE RPOP RPOPLPUSH RPUSH RPUSHX SADD "
    "SCARD SDIFF SDIFFSTORE SET SETBIT SETEX SETNX SETRANGE SINTER SINTERSTORE SISMEMBER SMEMBERS "
    "SMISMEMBER SMOVE SORT SORT_RO SPOP SPUBLISH SRANDMEMBER SREM SSCAN SSUBSCRIBE STRLEN "
    "SUBSCRIBE "
    "SUBSTR SUNION SUNIONSTORE SUNSUBSCRIBE TOUCH TTL TYPE UNLINK UNSUBSCRIBE WATCH XACK XADD "
    "XAUTOCLAIM XCLAIM XDEL XLEN XPENDING XRANGE XREVRANGE XSETID XTRIM ZADD ZCARD ZCOUNT "
    "ZDIFFSTORE "
    "ZINCRBY ZINTERSTORE ZLEXCOUNT ZMSCORE ZPOPMAX ZPOPMIN ZRANDMEMBER ZRANGE ZRANGEBYLEX "
    "ZRANGEBYSCORE ZRANGESTORE ZRANK ZREM ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE "
    "ZREVRANGE "
    "ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE ZUNIONSTORE";

constexpr std::string_view kRespWithoutKey =
    "ACL ASKING AUTH BGREWRITEAOF BGSAVE BITOP BLMPOP BZMPOP CLIENT CLUSTER COMMAND CONFIG DBSIZE "
    "DEBUG "
    "DISCARD ECHO EVAL EVALSHA EVALSHA_RO EVAL_RO EXEC FAILOVER FCALL FCALL_RO FLUSHALL FLUSHDB "
    "FUNCTION HELLO INFO LASTSAVE LATENCY LMPOP LOLWUT MEMORY MIGRATE MODULE MONITOR MULTI OBJECT "
    "PFDEBUG PFSELFTEST PING PSYNC PUBSUB QUIT RANDOMKEY READONLY READWRITE REPLCONF REPLICAOF "
    "RESET "
    "ROLE SAVE SCAN SCRIPT SELECT SHUTDOWN SINTERCARD SLAVEOF SLOWLOG SWAPDB SYNC TIME UNWATCH "
    "WAIT "
    "WAITAOF XGROUP XINFO XREAD XREADGROUP ZDIFF ZINTER ZINTERCARD ZMPOP ZUNION";

std::optional<Command> RespCommand(std::string_view word, std::string_view first_argument,
                                   std::uint64_t length) {
  const std::string name = absl::AsciiStrToUpper(std::string(word));
  if (const std::string_view verb = FindWord(kRespWithKey, name); !verb.empty())
    return Command{verb, std::string(first_argument), length};
  const std::string_view verb = FindWord(kRespWithoutKey, name);
  return verb.empty() ? std::nullopt : std::optional(Command{verb, "", length});
}

}  // namespace

std::optional<Command> DecodeResp(std::string_view bytes) {
  std::uint64_t at = 0;
  const auto take_size = [&](char mark) -> std::optional<std::uint64_t> {
    const std::size_t end = bytes.find("\r\n", at);
    if (end == bytes.npos || bytes[at] != mark) return std::nullopt;
    const std::size_t digits_at = std::exchange(at, end + 2) + 1;
    return SizeIn(bytes.substr(digits_at, end - digits_at));
  };
  const std::optional<std::uint64_t> count = take_size('*');
  if (!count) return std::nullopt;
  std::string_view words[2];
  for (std::uint64_t i = 0; i < *count; ++i) {
    const std::optional<std::uint64_t> size = take_size('$');
    if (!size) return RespCommand(words[0], words[1], kOpenEnded);
    if (i < 2 && at + *size <= bytes.size()) words[i] = bytes.substr(at, *size);
    at += *size + 2;
  }
  return RespCommand(words[0], words[1], at);
}

// A quoted key may hold spaces, and so is left out.
std::optional<Command> DecodeInlineResp(std::string_view bytes) {
  const Line line(bytes);
  return RespCommand(line[0], line[1].find_first_of("\"'") == bytes.npos ? line[1] : "",
                     line.length);
}

}  // namespace dwell::requests
