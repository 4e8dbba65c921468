// The names that a host gives to its event types, buckets, counters, spans, flows and keys.
//
// Registering is safe from any thread and before main. The same name always gives the same handle.
// Names are copied, and cut at kMaxNameBytes. Once a kind is full, further names all share one
// handle called "(other)", as does a default-constructed handle.

#ifndef DWELL_NAMES_H_
#define DWELL_NAMES_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dwell/internal/linkage.h"

namespace dwell {

// Each limit on names includes "(other)".
inline constexpr std::size_t kMaxEventTypes = 256;
inline constexpr std::size_t kMaxBuckets = 64;
inline constexpr std::size_t kMaxCounters = 64;
inline constexpr std::size_t kMaxSpanTypes = 32;
inline constexpr std::size_t kMaxFlowTypes = 32;
inline constexpr std::size_t kMaxKeyTypes = 8;
inline constexpr std::size_t kMaxNameBytes = 63;

// Handles. Their values mean nothing to a host.
enum class EventType : std::uint8_t {};  // A kind of turn of work, such as "enqueue".
enum class Bucket : std::uint16_t {};    // A part of an event's cost, such as "alloc".
enum class Counter : std::uint8_t {};    // Something that an event counts, such as "dequeued".
enum class SpanType : std::uint8_t {};   // A duration that outlives an event, such as "request".
enum class FlowType : std::uint8_t {};   // A kind of message that is followed, such as "publish".
enum class KeyType : std::uint8_t {};    // Something to keep statistics by, such as "topic".

namespace internal {
// A bucket's handle is its index times this, which is the offset of its slot in a frame.
inline constexpr std::size_t kBucketStride = 64;
}  // namespace internal

DWELL_API EventType RegisterEvent(std::string_view name) noexcept DWELL_IF_DISABLED({});
DWELL_API Bucket RegisterBucket(std::string_view name) noexcept DWELL_IF_DISABLED({});
DWELL_API Counter RegisterCounter(std::string_view name) noexcept DWELL_IF_DISABLED({});
DWELL_API SpanType RegisterSpan(std::string_view name) noexcept DWELL_IF_DISABLED({});
DWELL_API FlowType RegisterFlow(std::string_view name) noexcept DWELL_IF_DISABLED({});
DWELL_API KeyType RegisterKey(std::string_view name) noexcept DWELL_IF_DISABLED({});

}  // namespace dwell

#endif  // DWELL_NAMES_H_
