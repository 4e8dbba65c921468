// dwell for a host written in C99 or later. docs/c-api.md is the manual.
//
// Every function is safe from any thread, but not from a signal handler, and none throws or changes
// errno. NULL, a zeroed struct, a handle out of range and a scope that is ended twice are harmless.
// An event and its costs belong to the thread that began them.

#ifndef DWELL_DWELL_C_H_
#define DWELL_DWELL_C_H_

#ifdef DWELL_DISABLE
#pragma GCC system_header  // The empty bodies leave their parameters unused.
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// With DWELL_DISABLE each declaration becomes an inline body that returns zero.
#ifdef DWELL_DISABLE
#define DWELL_C_API static inline __attribute__((always_inline))
#define DWELL_C_RETURNS(type) \
  {                           \
    type zero = {0};          \
    return zero;              \
  }                           \
  struct dwell_error
#define DWELL_C_RETURNS_NOTHING \
  {}                            \
  struct dwell_error
#else
#define DWELL_C_API __attribute__((visibility("default")))
#define DWELL_C_RETURNS(type)
#define DWELL_C_RETURNS_NOTHING
#endif

#ifdef __cplusplus
extern "C" {
#endif

// ---- Settings, start and stop

// A function that takes one returns 0, or -1 with the reason here. It may be NULL.
typedef struct dwell_error {
  char message[512];
} dwell_error;

typedef int dwell_mode;
enum { DWELL_MODE_OFF, DWELL_MODE_WATCH, DWELL_MODE_PROFILE };

// Starts with the defaults, then the file that DWELL_CONFIG names, then the other variables. On an
// error dwell stays off. The child of a fork is off until it starts dwell itself.
DWELL_C_API int dwell_start(dwell_error* error) DWELL_C_RETURNS(int);

// Writes what is pending, within a deadline, and turns dwell off. A normal exit calls it too.
DWELL_C_API void dwell_stop(void) DWELL_C_RETURNS_NOTHING;

// Returns 1 once the log has every record of what has ended; 0 past the deadline, or if dwell is
// not running.
DWELL_C_API int dwell_flush(void) DWELL_C_RETURNS(int);

// These two are safe in a signal handler. The first leaves a last mark, unless `text` is NULL or
// empty, and asks for a flush. It returns 1 if that was done within `wait_ns`. The second asks for
// a dump of every thread's history.
DWELL_C_API int dwell_flush_from_signal(const char* text, int64_t wait_ns) DWELL_C_RETURNS(int);
DWELL_C_API void dwell_dump(const char* reason) DWELL_C_RETURNS_NOTHING;

// Begins as the defaults; a later call wins over an earlier one. For one thread at a time. NULL
// without memory, which dwell_start_with reports.
typedef struct dwell_options dwell_options;
DWELL_C_API dwell_options* dwell_options_new(void) DWELL_C_RETURNS(dwell_options*);
DWELL_C_API void dwell_options_free(dwell_options* options) DWELL_C_RETURNS_NOTHING;

// Each leaves the options as they were on an error. TOML text reaches every setting.
DWELL_C_API int dwell_options_apply_toml(dwell_options* options, const char* text,
                                         dwell_error* error) DWELL_C_RETURNS(int);
DWELL_C_API int dwell_options_apply_file(dwell_options* options, const char* path,
                                         dwell_error* error) DWELL_C_RETURNS(int);
DWELL_C_API int dwell_options_apply_variables(dwell_options* options, dwell_error* error)
    DWELL_C_RETURNS(int);

// dwell_start_with reports a bad value. Paths are copied; NULL or "" means none.
DWELL_C_API void dwell_options_set_mode(dwell_options* options,
                                        dwell_mode mode) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_options_set_threshold_ns(dwell_options* options,
                                                int64_t threshold_ns) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_options_set_log_path(dwell_options* options,
                                            const char* path) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_options_set_recorder_path(dwell_options* options,
                                                 const char* path) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_options_set_socket(dwell_options* options,
                                          const char* path) DWELL_C_RETURNS_NOTHING;

// Gets one line without its newline, usually on one of dwell's own threads. The line lives
// until the callback returns.
typedef void (*dwell_line_callback)(void* context, const char* line);
// The logger takes the readable lines in place of stderr, and the sink the JSON lines in place of
// the files. NULL brings the default back.
DWELL_C_API void dwell_options_set_logger(dwell_options* options, dwell_line_callback callback,
                                          void* context) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_options_set_sink(dwell_options* options, dwell_line_callback callback,
                                        void* context) DWELL_C_RETURNS_NOTHING;

// A slow event or flow. dwell/slow_record.h has the rest, which is in `json` here.
typedef struct dwell_slow_record {
  const char* event;  // One of these two is "".
  const char* flow;
  const char* id;
  const char* why;
  const char* verdict;
  const char* worst_bucket;
  const char* json;
  int resource;
  double total_us;
  double cost_us;
  double threshold_us;
} dwell_slow_record;

// It is called as Options::on_slow is. The record lives until it returns.
typedef void (*dwell_slow_callback)(void* context, const dwell_slow_record* record);
DWELL_C_API void dwell_options_set_on_slow(dwell_options* options, dwell_slow_callback callback,
                                           void* context) DWELL_C_RETURNS_NOTHING;

// Starts with exactly these options, which may be freed afterwards.
DWELL_C_API int dwell_start_with(const dwell_options* options, dwell_error* error)
    DWELL_C_RETURNS(int);

// ---- Names. The same name always gives the same handle. NULL, a name past the limit, a zeroed
// handle and one out of range all stand for "(other)".

// clang-format off
typedef struct dwell_event_type { uint32_t id; } dwell_event_type;
typedef struct dwell_bucket { uint32_t id; } dwell_bucket;
typedef struct dwell_counter { uint32_t id; } dwell_counter;
typedef struct dwell_span_type { uint32_t id; } dwell_span_type;
typedef struct dwell_flow_type { uint32_t id; } dwell_flow_type;
typedef struct dwell_key_type { uint32_t id; } dwell_key_type;
// clang-format on

DWELL_C_API dwell_event_type dwell_register_event(const char* name)
    DWELL_C_RETURNS(dwell_event_type);
DWELL_C_API dwell_bucket dwell_register_bucket(const char* name) DWELL_C_RETURNS(dwell_bucket);
DWELL_C_API dwell_counter dwell_register_counter(const char* name) DWELL_C_RETURNS(dwell_counter);
DWELL_C_API dwell_span_type dwell_register_span(const char* name) DWELL_C_RETURNS(dwell_span_type);

DWELL_C_API dwell_flow_type dwell_register_flow(const char* name) DWELL_C_RETURNS(dwell_flow_type);
DWELL_C_API dwell_key_type dwell_register_key(const char* name) DWELL_C_RETURNS(dwell_key_type);

// ---- The clock. Stamps taken on different threads can be compared.

typedef uint64_t dwell_tick;
#define DWELL_NO_TICK UINT64_C(0)

DWELL_C_API dwell_tick dwell_now(void) DWELL_C_RETURNS(dwell_tick);
DWELL_C_API double dwell_ticks_to_us(dwell_tick ticks) DWELL_C_RETURNS(double);
DWELL_C_API dwell_tick dwell_ns_to_ticks(int64_t duration_ns) DWELL_C_RETURNS(dwell_tick);

// The tick of a moment ago on the wall clock, such as a socket's SO_TIMESTAMPNS.
DWELL_C_API dwell_tick dwell_tick_from_realtime(int64_t seconds, int64_t nanoseconds)
    DWELL_C_RETURNS(dwell_tick);

// ---- Recording. A resource is an index from 0 to 255; any other is always off.

// One turn of work on one thread. Events nest. Its members are dwell's.
typedef struct dwell_event {
  void* frame;
  uint64_t seq;
} dwell_event;

// `ready_at` is when the work became ready, or DWELL_NO_TICK.
DWELL_C_API dwell_event dwell_event_begin(int resource, dwell_event_type type, dwell_tick ready_at)
    DWELL_C_RETURNS(dwell_event);
DWELL_C_API void dwell_event_end(dwell_event* event) DWELL_C_RETURNS_NOTHING;

// For a host that has timed the work itself. See also DWELL_ADD_COST.
DWELL_C_API dwell_event dwell_event_begin_at(int resource, dwell_event_type type,
                                             dwell_tick ready_at, dwell_tick began_at)
    DWELL_C_RETURNS(dwell_event);
DWELL_C_API void dwell_event_end_at(dwell_event* event,
                                    dwell_tick ended_at) DWELL_C_RETURNS_NOTHING;

// False when the resource was off, and after the end. Use it to skip building a tag.
DWELL_C_API bool dwell_event_recording(const dwell_event* event) DWELL_C_RETURNS(bool);

DWELL_C_API void dwell_event_count(dwell_event* event, dwell_counter counter,
                                   int64_t amount) DWELL_C_RETURNS_NOTHING;

// Copies both, cut to their limits. The second form takes a value without a terminator.
DWELL_C_API void dwell_event_tag(dwell_event* event, const char* key,
                                 const char* value) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_event_tag_bytes(dwell_event* event, const char* key, const void* value,
                                       size_t size) DWELL_C_RETURNS_NOTHING;

DWELL_C_API void dwell_event_tag_int(dwell_event* event, const char* key,
                                     int64_t value) DWELL_C_RETURNS_NOTHING;

// Adds its cost to the statistics of this key. The name has `size` bytes, and needs no terminator.
DWELL_C_API void dwell_event_key(dwell_event* event, dwell_key_type type, const char* name,
                                 size_t size) DWELL_C_RETURNS_NOTHING;

// The thread's innermost event, for those calls at any call depth. Do not end or suspend it.
DWELL_C_API dwell_event dwell_innermost_event(void) DWELL_C_RETURNS(dwell_event);
DWELL_C_API void dwell_tag(const char* key, const char* value) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_tag_int(const char* key, int64_t value) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_count(dwell_counter counter, int64_t amount) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_key(dwell_key_type type, const char* name,
                           size_t size) DWELL_C_RETURNS_NOTHING;

// For a host that learns these only after it has begun.
DWELL_C_API void dwell_event_set_type(dwell_event* event,
                                      dwell_event_type type) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_event_set_ready_at(dwell_event* event,
                                          dwell_tick ready_at) DWELL_C_RETURNS_NOTHING;

// Takes the event off its thread, and gives `bucket` the time until it is resumed, on any thread.
#define DWELL_SUSPEND(event, bucket) \
  dwell_event_suspend_from(event, bucket, __FILE__, __func__, __LINE__)
DWELL_C_API void dwell_event_suspend_from(dwell_event* event, dwell_bucket bucket, const char* file,
                                          const char* function,
                                          uint32_t line) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_event_resume(dwell_event* event) DWELL_C_RETURNS_NOTHING;

// A span outlives an event. The first ends one now; the second needs no open event.
DWELL_C_API void dwell_event_end_span(dwell_event* event, dwell_span_type span,
                                      dwell_tick began_at) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_record_span(int resource, dwell_event_type type, dwell_span_type span,
                                   dwell_tick began_at,
                                   dwell_tick ended_at) DWELL_C_RETURNS_NOTHING;

// Notes a moment in the log and on the timeline, such as "leader changed". The text is copied.
DWELL_C_API void dwell_mark(const char* text) DWELL_C_RETURNS_NOTHING;

// A part of the thread's innermost event, at any call depth. Its members are dwell's.
typedef struct dwell_cost {
  void* frame;
  const char* file;
  uint64_t seq;
  const char* function;
  uint32_t line;
  uint32_t bucket;
  dwell_tick unclaimed_ticks;
  uint32_t outer_bucket;
} dwell_cost;

// Gives `bucket` the time until dwell_cost_end, less the costs and events within it.
#define DWELL_COST_BEGIN(bucket) dwell_cost_begin_from(bucket, __FILE__, __func__, __LINE__)
DWELL_C_API void dwell_cost_end(dwell_cost* cost) DWELL_C_RETURNS_NOTHING;

// These end it with a label, which a record keeps for the bucket's longest use.
DWELL_C_API void dwell_cost_end_labelled(dwell_cost* cost,
                                         const char* label) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_cost_end_numbered(dwell_cost* cost, int64_t label) DWELL_C_RETURNS_NOTHING;

// The same until the enclosing block is left, by any way but longjmp.
#define DWELL_SCOPED_COST(bucket)                                                         \
  __attribute__((cleanup(dwell_cost_end), unused)) dwell_cost DWELL_C_NAME(__COUNTER__) = \
      DWELL_COST_BEGIN(bucket)
#define DWELL_C_NAME(number) DWELL_C_JOIN(dwell_scoped_cost_, number)
#define DWELL_C_JOIN(first, second) first##second

// Gives `bucket` the time since the begin or the last lap, less the costs and events within it.
#define DWELL_LAP(event, bucket) dwell_event_lap_from(event, bucket, __FILE__, __func__, __LINE__)

// Gives `bucket` ticks that the host measured within this event.
#define DWELL_ADD_COST(event, bucket, ticks) \
  dwell_event_add_cost_from(event, bucket, ticks, __FILE__, __func__, __LINE__)

// What those macros call, for wrappers and bindings. The strings must last until the event ends.
DWELL_C_API dwell_cost dwell_cost_begin_from(dwell_bucket bucket, const char* file,
                                             const char* function, uint32_t line)
    DWELL_C_RETURNS(dwell_cost);
DWELL_C_API void dwell_event_lap_from(dwell_event* event, dwell_bucket bucket, const char* file,
                                      const char* function, uint32_t line) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_event_add_cost_from(dwell_event* event, dwell_bucket bucket,
                                           dwell_tick ticks, const char* file, const char* function,
                                           uint32_t line) DWELL_C_RETURNS_NOTHING;

// Maps the calling thread's memory and opens its counters now, and not in its first such event.
DWELL_C_API void dwell_prepare_thread(int resource, dwell_event_type type,
                                      const dwell_bucket* buckets, size_t bucket_count,
                                      const dwell_span_type* spans,
                                      size_t span_count) DWELL_C_RETURNS_NOTHING;

// ---- Flows. dwell/flow.h describes them. One may be copied to another place by any means, as long
// as only one of the two is used afterwards. A zeroed one is empty.

typedef struct dwell_flow {
  uint64_t words[16];
} dwell_flow;

// `began_at` is an earlier stamp, or DWELL_NO_TICK for now.
DWELL_C_API void dwell_flow_begin(dwell_flow* flow, dwell_flow_type type,
                                  dwell_tick began_at) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_flow_end(dwell_flow* flow) DWELL_C_RETURNS_NOTHING;
// For a message that is given up. It is counted as unended.
DWELL_C_API void dwell_flow_drop(dwell_flow* flow) DWELL_C_RETURNS_NOTHING;

// Each makes the event a stage of the flow. The first also takes its delay from the flow.
DWELL_C_API dwell_event dwell_event_begin_stage(int resource, dwell_event_type type,
                                                dwell_flow* flow) DWELL_C_RETURNS(dwell_event);
DWELL_C_API void dwell_event_join(dwell_event* event, dwell_flow* flow) DWELL_C_RETURNS_NOTHING;
// Ends its stage now and not with the event, as a move does in C++.
DWELL_C_API void dwell_flow_end_stage(dwell_flow* flow) DWELL_C_RETURNS_NOTHING;

DWELL_C_API void dwell_flow_wait(dwell_flow* flow, dwell_bucket bucket) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_flow_fork(dwell_flow* branch,
                                 const dwell_flow* flow) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_flow_key(dwell_flow* flow, dwell_key_type type, const char* name,
                                size_t size) DWELL_C_RETURNS_NOTHING;
DWELL_C_API bool dwell_flow_set_traceparent(dwell_flow* flow, const char* header)
    DWELL_C_RETURNS(bool);

// ---- Modes, thresholds and windows. The setters take a lock, and ignore an unknown mode.

// For every resource, in place of what was set for single ones.
DWELL_C_API void dwell_set_mode(dwell_mode mode) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_set_threshold_ns(int64_t threshold_ns) DWELL_C_RETURNS_NOTHING;

// An event type's threshold holds on every resource, and wins over the resource's.
DWELL_C_API void dwell_event_type_set_threshold_ns(dwell_event_type type,
                                                   int64_t threshold_ns) DWELL_C_RETURNS_NOTHING;

DWELL_C_API void dwell_flow_type_set_threshold_ns(dwell_flow_type type,
                                                  int64_t threshold_ns) DWELL_C_RETURNS_NOTHING;

// What people call the resource. It is copied.
DWELL_C_API void dwell_resource_set_name(int resource, const char* name) DWELL_C_RETURNS_NOTHING;

// Off whenever dwell is not running.
DWELL_C_API dwell_mode dwell_resource_mode(int resource) DWELL_C_RETURNS(dwell_mode);
DWELL_C_API void dwell_resource_set_mode(int resource, dwell_mode mode) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_resource_set_threshold_ns(int resource,
                                                 int64_t threshold_ns) DWELL_C_RETURNS_NOTHING;
DWELL_C_API void dwell_resource_start_window(int resource) DWELL_C_RETURNS_NOTHING;

// ---- Statistics. dwell/snapshot.h describes each field. A figure without values is NaN.

typedef int dwell_period;
enum { DWELL_PERIOD_LIFETIME, DWELL_PERIOD_WINDOW };

typedef struct dwell_bin {
  double mid_us;
  uint64_t count;
} dwell_bin;

typedef struct dwell_distribution {
  const char* name;  // "delay", "cost", or the bucket's or the span's.
  uint64_t count;
  double total_us;
  double min_us;
  double mean_us;
  double max_us;
  const dwell_bin* bins;
  size_t bin_count;
} dwell_distribution;

typedef struct dwell_counter_total {
  const char* name;
  int64_t total;
} dwell_counter_total;

typedef struct dwell_event_stats {
  int resource;
  const char* event;
  uint64_t count;
  uint64_t slow;
  dwell_distribution delay;
  dwell_distribution cost;
  const dwell_distribution* buckets;
  size_t bucket_count;
  const dwell_distribution* spans;
  size_t span_count;
  const dwell_counter_total* counters;
  size_t counter_count;
  const char* resource_name;
} dwell_event_stats;

// A stage's two distributions have the name of its event type, and the same place in their arrays.
typedef struct dwell_flow_stats {
  const char* flow;
  uint64_t count;
  uint64_t slow;
  uint64_t unended;
  dwell_distribution total;
  dwell_distribution tail;
  const dwell_distribution* stage_delays;
  const dwell_distribution* stage_costs;
  size_t stage_count;
  const dwell_distribution* waits;
  size_t wait_count;
} dwell_flow_stats;

typedef struct dwell_key_stats {
  const char* key;
  const char* name;
  bool of_flows;
  uint64_t count;
  uint64_t slow;
  uint64_t error;
  dwell_distribution time;
} dwell_key_stats;

typedef struct dwell_health {
  uint64_t slow_written;
  uint64_t slow_suppressed;
  uint64_t slow_dropped;
  uint64_t profile_written;
  uint64_t profile_dropped;
  uint64_t lines_dropped;
  uint64_t clock_anomalies;
  uint64_t unrecorded;
  uint64_t too_deep;
  uint64_t abandoned;
  uint64_t tags_dropped;
  uint64_t names_refused;
  uint64_t memory_bytes;
  uint64_t descriptors;
  uint64_t reentered;
  uint64_t flows_unended;
  uint64_t left_open;
  uint64_t hook_calls_lost;
  uint64_t dumps_lost;
} dwell_health;

// It owns all that it points to. Events are by resource and then by name; other arrays by name.
typedef struct dwell_snapshot {
  const dwell_event_stats* events;
  size_t event_count;
  dwell_health health;
  const dwell_flow_stats* flows;
  size_t flow_count;
  const dwell_key_stats* keys;
  size_t key_count;
} dwell_snapshot;

// NULL without memory, for an unknown period, and with DWELL_DISABLE.
DWELL_C_API dwell_snapshot* dwell_take_snapshot(dwell_period period)
    DWELL_C_RETURNS(dwell_snapshot*);
DWELL_C_API dwell_snapshot* dwell_resource_take_snapshot(int resource, dwell_period period)
    DWELL_C_RETURNS(dwell_snapshot*);
DWELL_C_API void dwell_snapshot_free(dwell_snapshot* snapshot) DWELL_C_RETURNS_NOTHING;

// The smallest value that `percent` (0 to 100) of all values do not exceed, within 1%.
DWELL_C_API double dwell_percentile_us(const dwell_distribution* distribution, double percent)
    DWELL_C_RETURNS(double);

// The lifetime figures in Prometheus's text format. NULL without memory, and with DWELL_DISABLE.
DWELL_C_API char* dwell_prometheus_text(void) DWELL_C_RETURNS(char*);
DWELL_C_API void dwell_text_free(char* text) DWELL_C_RETURNS_NOTHING;

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // DWELL_DWELL_C_H_
