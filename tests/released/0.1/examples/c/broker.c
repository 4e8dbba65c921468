// A queue in C whose journal stalls once in 100,000 messages. dwell names the line.

#define _POSIX_C_SOURCE 200809L  // NOLINT(bugprone-reserved-identifier)

#include <dwell/dwell_c.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { kMessages = 100000, kUnluckyMessage = 70000, kBatch = 8 };

struct message {
  int number;
  dwell_tick ready_at;
  char body[64];
};

static dwell_event_type publish;
static dwell_bucket encode;
static dwell_bucket journal;
static dwell_counter bytes;

static void write_journal(const struct message* message) {
  DWELL_SCOPED_COST(journal);
  if (message->number == kUnluckyMessage) {
    const struct timespec slow_disk = {.tv_nsec = 30000000};
    nanosleep(&slow_disk, NULL);
  }
}

static void handle(struct message* message) {
  dwell_event event = dwell_event_begin(0, publish, message->ready_at);
  dwell_event_tag(&event, "queue", "orders");
  const int size = snprintf(message->body, sizeof message->body, "order %d", message->number);
  DWELL_LAP(&event, encode);
  write_journal(message);
  dwell_event_count(&event, bytes, size);
  dwell_event_end(&event);
}

static void print_statistics(void) {
  dwell_snapshot* snapshot = dwell_take_snapshot(DWELL_PERIOD_LIFETIME);
  for (size_t i = 0; snapshot != NULL && i < snapshot->event_count; ++i) {
    const dwell_event_stats* stats = &snapshot->events[i];
    printf("%s: %" PRIu64 " events, %" PRIu64 " slow, cost p50 %.2f us, max %.0f us\n",
           stats->event, stats->count, stats->slow, dwell_percentile_us(&stats->cost, 50),
           stats->cost.max_us);
  }
  dwell_snapshot_free(snapshot);
}

int main(void) {
  publish = dwell_register_event("publish");
  encode = dwell_register_bucket("encode");
  journal = dwell_register_bucket("journal");
  bytes = dwell_register_counter("bytes");

  dwell_error error;
  if (dwell_start(&error) != 0) fprintf(stderr, "running without dwell: %s\n", error.message);

  struct message batch[kBatch];
  for (int number = 1; number <= kMessages; number += kBatch) {
    for (int i = 0; i < kBatch; ++i) {
      batch[i].number = number + i;
      batch[i].ready_at = dwell_now();
    }
    for (int i = 0; i < kBatch; ++i) handle(&batch[i]);
  }
  dwell_stop();
  print_statistics();
  return 0;
}
