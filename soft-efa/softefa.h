/* What the two halves of the software EFA device share: softefa.c is the verbs face, wire.c moves the packets. */
#ifndef SOFTEFA_H
#define SOFTEFA_H

#define _GNU_SOURCE
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum {
    MAX_MESSAGE = 8928, MAX_INLINE = 32, SEND_SGES = 2, RECEIVE_SGES = 3, SEND_DEPTH = 4096,
    RECEIVE_DESCRIPTORS = 32768, MAX_QPS = 256, MAX_DOMAINS = 256, MAX_QUEUES = 512, MAX_REGIONS = 1 << 16,
    MAX_HANDLES = 1024, NO_HANDLE = 0xffff, RETRY_FOREVER = 7,
};

/* The vendor status of a completion, which libfabric passes on as prov_errno. */
enum status {
    DONE = 0, UNSUPPORTED = 3, BAD_HANDLE = 4, BAD_KEY = 5, TOO_LONG = 6, NO_SUCH_QP = 9, NOT_READY = 10,
    TOO_LONG_FOR_PEER = 11, STOPPED_ANSWERING = 13, NEVER_ANSWERED = 15, LATER = -1,
};

/* One for each posted receive. The owner sets room, and a sender the rest. */
struct arrival {
    uint32_t room, length, cell, host, qp, immediate;
    bool has_immediate;
};

/* A queue pair as its senders see it: a mapped file, followed by the cells that hold packets. */
struct inbox {
    pthread_mutex_t senders;
    _Atomic uint64_t posted, filled, event_cq;
    _Atomic uint32_t open, armed;
    uint32_t qkey, depth;
    char event_pipe[48];
    _Atomic uint64_t cells_in_use[RECEIVE_DESCRIPTORS / 64 + 1];
    struct arrival arrivals[];
};

struct mapping {
    struct inbox *inbox;
    size_t size;
    int file;
};

struct peer {
    struct peer *next;
    struct mapping map;
    uint32_t host, qp;
    int pipe;
    bool answered;
    uint64_t checked_at, busy_until;
};

struct send {
    uint64_t id, due, posted_at, serial;
    struct ibv_sge sges[SEND_SGES];
    uint8_t bytes[MAX_INLINE];
    uint32_t count, length, handle, qp, qkey, immediate, refusals;
    bool is_inline, has_immediate;
    enum ibv_wc_opcode opcode;
};

struct receive {
    uint64_t id;
    struct ibv_sge sges[RECEIVE_SGES];
    int count;
};

struct finished {
    uint64_t id;
    enum status status;
    enum ibv_wc_opcode opcode;
};

struct domain {
    struct ibv_pd pd;
    struct { uint32_t host, users; } handles[MAX_HANDLES];
    uint32_t handles_used, users;
};

struct channel {
    struct ibv_comp_channel channel;
    char name[48];
};

struct queue {
    struct ibv_cq_ex cq;
    struct {
        uint64_t mask;
        int (*read_sgid)(void *, union ibv_gid *);
        bool (*is_unsolicited)(void *);
    } vendor;
    struct ibv_wc current;
    uint32_t current_host, users, turn;
    struct pair *current_pair;
    bool armed, overrun;
};

struct pair {
    struct ibv_qp_ex qp;
    struct pair *next;
    struct mapping map;
    struct peer *peers;
    struct ibv_qp_cap cap;
    struct send *building, *waiting;
    struct finished *finished;
    struct receive *receives;
    uint32_t built, waiting_count, sends_held, rnr_retry;
    uint64_t finished_in, finished_out, taken, receives_freed, serial, highest_serial, wake_at;
    uint64_t sent, overtaken, refused, failed, longest;
    int build_error;
};

struct settings {
    const char *folder;
    uint32_t host;
    uint64_t seed, delay, timeout, memlock, trace, part, pairs;
    bool log, rdma;
};

/* One lock guards everything in the process. Unless said otherwise, the functions below expect it held. */
extern pthread_mutex_t big_lock;
extern struct settings settings;
extern struct pair *pairs;

void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool region_covers(const struct ibv_pd *pd, const struct ibv_sge *sge, bool writing);

bool wire_start(void);
int wire_open(struct pair *pair);
void wire_close(struct pair *pair);
void wire_submit(struct pair *pair);
void wire_advance(struct pair *pair);
enum status wire_take(struct pair *pair, struct arrival *arrival, uint64_t *id);

#pragma GCC visibility pop
#endif
