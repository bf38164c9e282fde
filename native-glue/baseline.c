/*
 * The bare C peer that `efatx bench` compares efatx with: a sender and a receiver, in two processes, that do the least
 * that moves payloads in packets. They open the provider as efatx does and then call libfabric directly. There is no
 * handshake, ordering, checksum or acknowledgement. The receiver prints what it counted.
 *
 *   baseline LIBRARY PROVIDER FABRIC WAIT PACKET PAYLOAD RATE SECONDS
 *
 * With RATE 0 it runs flat out and prints payloads a second. Otherwise it prints the median and the 99th percentile of
 * the one-way latency, in microseconds.
 */
#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "glue.h"

#define ADDRESS 32
#define NANOS 1000000000LL
#define WARM_UP (NANOS / 2)
#define FRAMES 3

struct header {
    int64_t sent_at;
    uint32_t last;
} __attribute__((packed));

static char **arguments;
static size_t packet, payload;
static long rate;
static int64_t duration;
static struct efx_error error;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * NANOS + time.tv_nsec;
}

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s failed: %s %s\n", what, error.operation, error.text);
    _exit(1);
}

static size_t clamp(size_t value, size_t least, size_t most) {
    return value < least ? least : value > most ? most : value;
}

static struct efx_channel *open_channel(size_t slots, struct efx_offer *offer) {
    int efa = !strcmp(arguments[2], "efa");
    struct efx_request request = {
        .provider = arguments[2], .fabric = *arguments[3] ? arguments[3] : NULL, .node = efa ? NULL : "127.0.0.1",
        .caps = FI_MSG, .mode = FI_CONTEXT | FI_CONTEXT2, .op_flags = FI_TRANSMIT_COMPLETE | FI_COMPLETION,
        .mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR | FI_MR_PROV_KEY,
        .addr_format = efa ? FI_FORMAT_UNSPEC : FI_SOCKADDR_IN};
    require(!efx_load(arguments[1], &error), "loading");
    struct efx_channel *channel = efx_open(&request, (int)slots, atoi(arguments[4]), offer, &error);
    require(channel != NULL, "opening");
    return channel;
}

static char *registered(struct efx_channel *channel, size_t size, uint64_t access, void **descriptor) {
    char *memory = aligned_alloc(4096, (size + 4095) / 4096 * 4096);
    require(memory != NULL, "allocating");
    memset(memory, 0x5a, size);
    struct fid_mr *region = efx_register(channel, memory, size, access, &error);
    require(region != NULL, "registering");
    *descriptor = fi_mr_desc(region);
    return memory;
}

/* Reads completions, sleeping on the wait descriptor if there is one and none have come. */
static ssize_t completions(struct efx_channel *channel, struct fi_cq_msg_entry *entries) {
    ssize_t count = fi_cq_read(channel->cq, entries, EFX_MAX_COMPLETIONS);
    require(count >= 0 || count == -FI_EAGAIN, "a completion");
    if (count < 0 && channel->wait_fd >= 0 && efx_may_sleep(channel))
        poll(&(struct pollfd){.fd = channel->wait_fd, .events = POLLIN}, 1, 1);
    return count < 0 ? 0 : count;
}

static void wait_until(struct efx_channel *channel, int64_t due) {
    if (atoi(arguments[4]) != EFX_WAIT_NONE)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due / NANOS, due % NANOS}, NULL);
    while (now() < due) fi_cq_read(channel->cq, NULL, 0);
}

/* Sends until the receiver, its parent, kills it. */
static void transmit(int addresses) {
    struct efx_offer offer;
    struct fi_cq_msg_entry done[EFX_MAX_COMPLETIONS];
    size_t window = clamp((4 << 20) / packet, 4, 256), spare[256], spares = 0, offset = 0, frame = 0;
    struct efx_channel *channel = open_channel(window, &offer);
    char address[ADDRESS];
    void *desc[2];
    struct header *headers = (struct header *)registered(channel, window * sizeof *headers, FI_SEND, &desc[0]);
    char *frames = registered(channel, FRAMES * payload, FI_SEND, &desc[1]);
    require(read(addresses, address, ADDRESS) == ADDRESS && !efx_connect(channel, address, &error), "connecting");
    window = clamp(window, 1, offer.tx_size - 1);
    for (; spares < window; spares++) spare[spares] = spares;

    for (int64_t start = now();;) {
        while (spares && !(rate && !offset && spares < window)) {
            if (rate && !offset) wait_until(channel, start + (int64_t)frame * NANOS / rate);
            size_t slot = spare[spares - 1], length = clamp(payload - offset, 0, packet - sizeof *headers);
            headers[slot] = (struct header){rate ? now() : 0, offset + length == payload};
            struct iovec iov[] = {{headers + slot, sizeof *headers}, {frames + frame % FRAMES * payload + offset, length}};
            struct fi_msg message = {iov, desc, 2, channel->peer, channel->contexts + slot, 0};
            ssize_t result = fi_sendmsg(channel->ep, &message, FI_TRANSMIT_COMPLETE | FI_COMPLETION);
            if (result == -FI_EAGAIN) break;
            require(!result, "a send");
            spares--;
            offset = (offset + length) % payload;
            frame += !offset;
        }
        for (ssize_t count = completions(channel, done); count--;)
            spare[spares++] = (size_t)((struct fi_context2 *)done[count].op_context - channel->contexts);
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void receive(int addresses, pid_t sender) {
    struct efx_offer offer;
    struct fi_cq_msg_entry done[EFX_MAX_COMPLETIONS];
    size_t buffers = clamp((1 << 20) / packet, 4, 64), counted = 0, room = (size_t)(rate * (duration / NANOS + 2));
    struct efx_channel *channel = open_channel(buffers, &offer);
    char address[ADDRESS] = {0};
    void *desc;
    char *memory = registered(channel, buffers * packet, FI_RECV, &desc);
    int64_t *latencies = calloc(room + 1, sizeof *latencies), start = 0, first = 0, last = 0, heard = now();
    for (size_t slot = 0; slot < buffers; slot++)
        require(!fi_recv(channel->ep, memory + slot * packet, packet, desc, FI_ADDR_UNSPEC, channel->contexts + slot), "a receive");
    require(latencies && efx_address(channel, address, ADDRESS, &error) > 0 && write(addresses, address, ADDRESS) == ADDRESS, "announcing");

    while (!first || last - first < duration) {
        ssize_t count = completions(channel, done);
        int64_t time = now();
        heard = count ? time : heard;
        require(time - heard < 10 * NANOS, "waiting for the sender");
        for (ssize_t i = 0; i < count; i++) {
            char *buffer = memory + ((struct fi_context2 *)done[i].op_context - channel->contexts) * packet;
            struct header header = *(struct header *)buffer;
            require(!fi_recv(channel->ep, buffer, packet, desc, FI_ADDR_UNSPEC, done[i].op_context), "a receive");
            start = start ? start : time;
            if (!header.last || time - start < WARM_UP) continue;
            if (first && counted < room) latencies[counted] = time - header.sent_at;
            counted += first != 0;
            first = first ? first : time;
            last = time;
        }
    }
    kill(sender, SIGKILL);
    waitpid(sender, NULL, 0);
    if (rate) {
        counted = clamp(counted, 0, room);
        qsort(latencies, counted, sizeof *latencies, ascending);
        printf("%.1f %.1f\n", (double)latencies[counted / 2] / 1e3, (double)latencies[counted * 99 / 100] / 1e3);
    } else {
        printf("%.3f\n", (double)counted * NANOS / (double)(last - first));
    }
    fflush(stdout);
    _exit(0);
}

int main(int count, char **given) {
    int addresses[2];
    require(count == 9 && !pipe(addresses), "reading the arguments");
    arguments = given;
    packet = (size_t)atol(given[5]);
    payload = (size_t)atol(given[6]);
    rate = atol(given[7]);
    duration = (int64_t)(atof(given[8]) * NANOS);
    pid_t sender = fork();
    require(sender >= 0, "forking");
    if (sender) receive(addresses[1], sender);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    transmit(addresses[0]);
}
