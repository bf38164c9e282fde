/*
 * The software device's network. Each queue pair is a file that its senders map, so a packet is accepted, and its
 * send completes, without any help from the receiving process: a frozen process still fills its posted receives.
 */
#include "softefa.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Times are in microseconds. */
enum { SHUFFLE_WINDOW = 64, SHUFFLE_HOLD = 200, RNR_PAUSE = 100, LIFE_CHECK = 1000, PUBLISH_EVERY = 100000 };
enum { CELL = 3 * 4096, SPARE_CELLS = 64 };
enum { TX_BYTES, TX_PKTS, RX_BYTES, RX_PKTS, RX_DROPS, SEND_BYTES, SEND_WRS, RECV_BYTES, RECV_WRS, UNRESPONSIVE, COUNTERS };

static const char *const counter_names[COUNTERS] = {
    "tx_bytes", "tx_pkts", "rx_bytes", "rx_pkts", "rx_drops", "send_bytes", "send_wrs", "recv_bytes", "recv_wrs",
    "unresponsive_remote_events"};

static _Atomic uint64_t *counters;
static bool counted, cut;
static int folder = -1, counter_file = -1;
static pid_t owner;
static pthread_cond_t work;
static uint64_t engine_wakes_at, cut_checked_at, random_state;

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_nsec / 1000;
}

static uint32_t random_below(uint32_t bound) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33) % bound;
}

static void count(int counter, uint64_t amount) {
    counters[counter] += amount;
    counted = true;
}

/* The text never gets shorter, so one write replaces it. */
static void publish(void) {
    if (!counted || flock(counter_file, LOCK_EX | LOCK_NB)) return;
    counted = false;
    for (int i = 0; i < COUNTERS; i++) {
        char name[128];
        snprintf(name, sizeof name, "sys/class/infiniband/efa_0/ports/1/hw_counters/%s", counter_names[i]);
        int file = openat(folder, name, O_WRONLY | O_CLOEXEC);
        if (file < 0) continue;
        dprintf(file, "%" PRIu64 "\n", (uint64_t)counters[i]);
        close(file);
    }
    flock(counter_file, LOCK_UN);
}

static size_t cells_start(uint32_t depth) {
    return (sizeof(struct inbox) + depth * sizeof(struct arrival) + 4095) & ~(size_t)4095;
}

static uint8_t *cell(struct inbox *inbox, uint32_t index) {
    return (uint8_t *)inbox + cells_start(inbox->depth) + (size_t)index * CELL;
}

/* The lowest free cell, so that a receiver that keeps up touches few pages. */
static uint32_t claim_cell(struct inbox *inbox) {
    uint32_t word = 0;
    while (inbox->cells_in_use[word] == UINT64_MAX) word++;
    uint32_t bit = (uint32_t)__builtin_ctzll(~inbox->cells_in_use[word]);
    inbox->cells_in_use[word] |= 1ull << bit;
    return word * 64 + bit;
}

static const char *inbox_name(char name[static 48], uint32_t host, uint32_t qp) {
    snprintf(name, 48, "qp-%u-%u", host, qp);
    return name;
}

/* The owner holds a lock on the file, which the kernel drops however the process ends. */
static bool is_owned(int file) {
    struct flock lock = {.l_type = F_WRLCK};
    return !fcntl(file, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

static bool map(struct mapping *mapping, int file) {
    struct stat about;
    void *start = MAP_FAILED;
    if (!fstat(file, &about) && about.st_size)
        start = mmap(NULL, (size_t)about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start == MAP_FAILED) return close(file), false;
    madvise(start, (size_t)about.st_size, MADV_RANDOM);
    *mapping = (struct mapping){start, (size_t)about.st_size, file};
    return true;
}

static void unmap(struct mapping *mapping) {
    if (!mapping->inbox) return;
    munmap(mapping->inbox, mapping->size);
    close(mapping->file);
    mapping->inbox = NULL;
}

/* Takes the host's lowest free number, so numbers come round again at once. */
int wire_open(struct pair *pair) {
    char name[48];
    int file = -1, turn = openat(folder, "numbering", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    uint32_t number, depth = pair->cap.max_recv_wr;
    if (turn < 0) return errno;
    flock(turn, LOCK_EX);
    for (number = 0; number < settings.pairs; number++) {
        int old = openat(folder, inbox_name(name, settings.host, number), O_RDWR | O_CLOEXEC);
        bool taken = old >= 0 && is_owned(old);
        if (old >= 0) close(old);
        if (taken) continue;
        unlinkat(folder, name, 0);
        file = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (file >= 0) fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
        break;
    }
    close(turn);
    if (file < 0) return ENOMEM;
    if (ftruncate(file, (off_t)(cells_start(depth) + (size_t)(depth + SPARE_CELLS) * CELL))) return close(file), ENOMEM;
    if (!map(&pair->map, file)) return ENOMEM;

    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&pair->map.inbox->senders, &shared);
    pair->map.inbox->depth = depth;
    pair->qp.qp_base.qp_num = number;
    return 0;
}

static void forget(struct peer *peer) {
    unmap(&peer->map);
    if (peer->pipe >= 0) close(peer->pipe);
    peer->pipe = -1;
}

static void report(const struct pair *pair) {
    if (settings.log)
        say("qp %u: sent %" PRIu64 " (longest %" PRIu64 ", overtaken %" PRIu64 ", not ready %" PRIu64 ", failed %" PRIu64
            ", abandoned %u), received %" PRIu64, pair->qp.qp_base.qp_num, pair->sent, pair->longest, pair->overtaken,
            pair->refused, pair->failed, pair->waiting_count, pair->taken);
}

void wire_close(struct pair *pair) {
    char name[48];
    report(pair);
    pair->map.inbox->open = false;
    unlinkat(folder, inbox_name(name, settings.host, pair->qp.qp_base.qp_num), 0);
    unmap(&pair->map);
    while (pair->peers) {
        struct peer *peer = pair->peers;
        pair->peers = peer->next;
        forget(peer);
        free(peer);
    }
    publish();
}

static struct peer *peer_of(struct pair *pair, uint32_t host, uint32_t qp) {
    struct peer *peer = pair->peers;
    while (peer && (peer->host != host || peer->qp != qp)) peer = peer->next;
    if (peer) return peer;
    if (!(peer = malloc(sizeof *peer))) abort();
    *peer = (struct peer){.next = pair->peers, .host = host, .qp = qp, .pipe = -1};
    return pair->peers = peer;
}

static struct inbox *reach(struct peer *peer, uint64_t time) {
    if (peer->map.inbox && peer->map.inbox->open && time < peer->checked_at + LIFE_CHECK) return peer->map.inbox;
    peer->checked_at = time;
    if (peer->map.inbox && peer->map.inbox->open && is_owned(peer->map.file)) return peer->map.inbox;
    forget(peer);
    char name[48];
    int file = openat(folder, inbox_name(name, peer->host, peer->qp), O_RDWR | O_CLOEXEC);
    if (file < 0 || !map(&peer->map, file)) return NULL;
    if (!peer->map.inbox->open || !is_owned(file)) forget(peer);
    return peer->map.inbox;
}

static void raise_event(int pipe, uint64_t queue) {
    if (write(pipe, &queue, sizeof queue) < 0 && settings.log) say("a completion event was lost");
}

static void gather(const struct send *send, uint8_t *to) {
    if (send->is_inline) memcpy(to, send->bytes, send->length);
    for (uint32_t i = 0; !send->is_inline && i < send->count; to += send->sges[i++].length)
        memcpy(to, (void *)(uintptr_t)send->sges[i].addr, send->sges[i].length);
}

static void trace(const struct pair *pair, const struct peer *peer, const uint8_t *bytes, uint32_t length) {
    char hex[2 * 96 + 1] = "";
    for (uint32_t i = 0; i < length && i < 96; i++) sprintf(hex + 2 * i, "%02x", bytes[i]);
    say("qp %u to %u/%u, %u bytes: %s", pair->qp.qp_base.qp_num, peer->host, peer->qp, length, hex);
}

/* The sender's memory is read only now, so a buffer reused or deregistered before its completion shows. */
static enum status transmit(struct pair *pair, struct send *send, uint64_t time) {
    struct domain *domain = (struct domain *)pair->qp.qp_base.pd;
    if (send->opcode != IBV_WC_SEND) return UNSUPPORTED;
    if (send->handle >= MAX_HANDLES || !domain->handles[send->handle].users) return BAD_HANDLE;
    if (send->length > MAX_MESSAGE) return TOO_LONG;
    for (uint32_t i = 0; !send->is_inline && i < send->count; i++)
        if (!region_covers(&domain->pd, send->sges + i, false)) return BAD_KEY;

    struct peer *peer = peer_of(pair, domain->handles[send->handle].host, send->qp);
    if (cut) {
        send->due = time + 10 * LIFE_CHECK;
        if (time < send->posted_at + settings.timeout) return LATER;
        count(UNRESPONSIVE, 1);
        return peer->answered ? STOPPED_ANSWERING : NEVER_ANSWERED;
    }
    if (time < peer->busy_until) return send->due = peer->busy_until, LATER;
    struct inbox *inbox = reach(peer, time);
    if (!inbox || inbox->qkey != send->qkey) return NO_SUCH_QP;
    peer->answered = true;

    int locked = pthread_mutex_trylock(&inbox->senders);
    if (locked == EOWNERDEAD) pthread_mutex_consistent(&inbox->senders);
    else if (locked) return send->due = time + 1, LATER;
    if (inbox->filled == inbox->posted) {
        pthread_mutex_unlock(&inbox->senders);
        pair->refused++;
        count(RX_DROPS, 1);
        if (pair->rnr_retry != RETRY_FOREVER && send->refusals++ >= pair->rnr_retry) return NOT_READY;
        send->due = time + RNR_PAUSE;
        if (pair->rnr_retry == RETRY_FOREVER) peer->busy_until = send->due;
        return LATER;
    }
    struct arrival *arrival = inbox->arrivals + inbox->filled % inbox->depth;
    bool fits = send->length <= arrival->room;
    *arrival = (struct arrival){arrival->room, send->length, claim_cell(inbox), settings.host,
                                pair->qp.qp_base.qp_num, send->immediate, send->has_immediate};
    gather(send, cell(inbox, arrival->cell));
    if (pair->sent++ < settings.trace) trace(pair, peer, cell(inbox, arrival->cell), send->length);
    inbox->filled++;
    pthread_mutex_unlock(&inbox->senders);
    if (inbox->armed && atomic_exchange(&inbox->armed, false)) {
        if (peer->pipe < 0) peer->pipe = openat(folder, inbox->event_pipe, O_RDWR | O_NONBLOCK | O_CLOEXEC);
        raise_event(peer->pipe, inbox->event_cq);
    }

    if (send->length > pair->longest) pair->longest = send->length;
    if (send->serial < pair->highest_serial) pair->overtaken++;
    else pair->highest_serial = send->serial;
    count(TX_BYTES, send->length), count(RX_BYTES, send->length), count(SEND_BYTES, send->length);
    count(RECV_BYTES, send->length), count(TX_PKTS, 1), count(RX_PKTS, 1), count(SEND_WRS, 1), count(RECV_WRS, 1);
    return fits ? DONE : TOO_LONG_FOR_PEER;
}

static void finish(struct pair *pair, const struct send *send, enum status status) {
    struct queue *queue = (struct queue *)pair->qp.qp_base.send_cq;
    pair->finished[pair->finished_in++ % pair->cap.max_send_wr] = (struct finished){send->id, status, send->opcode};
    if (status != DONE && !pair->failed++ && settings.log)
        say("qp %u: a send of %u bytes failed with status %d", pair->qp.qp_base.qp_num, send->length, status);
    if (queue->armed && queue->cq.channel) raise_event(queue->cq.channel->fd, (uintptr_t)queue);
    queue->armed = false;
}

void wire_advance(struct pair *pair) {
    if (!pair->waiting_count) return;
    uint64_t time = now();
    if (time < pair->wake_at) return;
    if (time >= cut_checked_at + 10 * LIFE_CHECK) cut = !faccessat(folder, "cut", F_OK, 0), cut_checked_at = time;
    uint32_t kept = 0;
    pair->wake_at = UINT64_MAX;
    for (uint32_t i = 0; i < pair->waiting_count; i++) {
        struct send *send = pair->waiting + i;
        enum status status = time < send->due ? LATER : transmit(pair, send, time);
        if (status != LATER) {
            finish(pair, send, status);
            continue;
        }
        if (send->due < pair->wake_at) pair->wake_at = send->due;
        if (kept++ != i) pair->waiting[kept - 1] = *send;
    }
    pair->waiting_count = kept;
    if (kept && pair->wake_at < engine_wakes_at) pthread_cond_signal(&work);
}

/* The doorbell. */
void wire_submit(struct pair *pair) {
    uint64_t time = now();
    for (uint32_t i = 0; i < pair->built; i++) {
        struct send send = pair->building[i];
        uint32_t end = pair->waiting_count++, place = end;
        send.posted_at = time;
        send.serial = pair->serial++;
        send.due = time + settings.delay;
        if (settings.seed) {
            send.due += random_below(SHUFFLE_HOLD);
            place -= random_below(end < SHUFFLE_WINDOW ? end + 1 : SHUFFLE_WINDOW);
            pair->waiting[end] = pair->waiting[place];
        }
        pair->waiting[place] = send;
        if (!end || send.due < pair->wake_at) pair->wake_at = send.due;
    }
    pair->sends_held += pair->built;
    pair->built = 0;
    wire_advance(pair);
    if (pair->waiting_count && pair->wake_at < engine_wakes_at) pthread_cond_signal(&work);
}

/* Moves the oldest packet, if there is one, into the receive that it claimed. */
enum status wire_take(struct pair *pair, struct arrival *arrival, uint64_t *id) {
    struct inbox *inbox = pair->map.inbox;
    if (pair->taken == inbox->filled) return LATER;
    const struct receive *receive = pair->receives + pair->taken % inbox->depth;
    *arrival = inbox->arrivals[pair->taken++ % inbox->depth];
    *id = receive->id;
    enum status status = arrival->length > arrival->room ? TOO_LONG : DONE;
    const uint8_t *from = cell(inbox, arrival->cell);
    uint32_t left = arrival->length;
    for (int i = 0; status == DONE && i < receive->count; i++) {
        uint32_t part = left < receive->sges[i].length ? left : receive->sges[i].length;
        if (!region_covers(pair->qp.qp_base.pd, receive->sges + i, true)) status = BAD_KEY;
        else memcpy((void *)(uintptr_t)receive->sges[i].addr, from, part);
        from += part, left -= part;
    }
    inbox->cells_in_use[arrival->cell / 64] &= ~(1ull << arrival->cell % 64);
    if (status != DONE && settings.log)
        say("qp %u: a receive of %u bytes into %u failed with status %d", pair->qp.qp_base.qp_num, arrival->length,
            arrival->room, status);
    return status;
}

/* Does what hardware does while the program looks away: late sends, retries and counters. */
static void *engine(void *unused) {
    uint64_t publish_at = 0;
    pthread_mutex_lock(&big_lock);
    for (;;) {
        uint64_t time = now();
        if (time >= publish_at) publish(), publish_at = time + PUBLISH_EVERY;
        uint64_t next = publish_at;
        engine_wakes_at = 0;
        for (struct pair *pair = pairs; pair; pair = pair->next) {
            wire_advance(pair);
            if (pair->waiting_count && pair->wake_at < next) next = pair->wake_at;
        }
        time = now() + RNR_PAUSE / 2;
        engine_wakes_at = next = next < time ? time : next;
        pthread_cond_timedwait(&work, &big_lock, &(struct timespec){(time_t)(next / 1000000), (long)(next % 1000000) * 1000});
    }
    return unused;
}

bool wire_start(void) {
    struct mapping shared;
    pthread_condattr_t monotonic;
    pthread_t thread;
    sigset_t all, before;
    if (counters) return true;
    folder = open(settings.folder, O_DIRECTORY | O_CLOEXEC);
    counter_file = openat(folder, "counters", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (counter_file < 0 || ftruncate(counter_file, 4096) || !map(&shared, counter_file)) return false;
    counters = (void *)shared.inbox;
    owner = getpid();
    random_state = settings.seed;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&work, &monotonic);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failed = pthread_create(&thread, NULL, engine, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failed) pthread_setname_np(thread, "soft-efa");
    return !failed;
}

__attribute__((destructor)) static void leave(void) {
    struct timespec limit = {.tv_sec = time(NULL) + 2};
    char name[48];
    if (owner != getpid() || pthread_mutex_timedlock(&big_lock, &limit)) return;
    for (struct pair *pair = pairs; pair; pair = pair->next) {
        report(pair);
        unlinkat(folder, inbox_name(name, settings.host, pair->qp.qp_base.qp_num), 0);
    }
    publish();
    pthread_mutex_unlock(&big_lock);
}
