/*
 * The shim between Java and libfabric, whose calls are inline functions that Panama cannot reach.
 * It holds no policy. Java asks efx_constant for every constant and offset.
 */
#ifndef EFX_GLUE_H
#define EFX_GLUE_H

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdint.h>

#define EFX_TEXT 256
#define EFX_MAX_COMPLETIONS 64

/* What to ask libfabric for. A null string means "any", and a queue size of 0 the provider's own. */
struct efx_request {
    const char *provider, *fabric, *device, *node, *service;
    uint64_t caps, mode, mr_mode, op_flags, addr_format, tx_size, rx_size, av_count;
    /* How many of the provider's matching offers to pass over. */
    uint64_t skip;
};

/* What libfabric offers. */
struct efx_offer {
    uint64_t tx_size, rx_size, max_msg_size, mtu, mr_mode, ep_cnt;
    char domain[EFX_TEXT];
};

struct efx_error {
    int64_t code, provider_code, slot;
    char operation[EFX_TEXT], text[EFX_TEXT];
};

/* One send of one or two buffers, or one receive into the first. */
struct efx_work {
    uint64_t slot, flags;
    void *head, *head_desc, *body, *body_desc;
    uint64_t head_length, body_length;
};

struct efx_completion {
    uint64_t slot, length;
};

enum efx_wait { EFX_WAIT_NONE, EFX_WAIT_QUEUE, EFX_WAIT_SET };

struct efx_channel {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_eq *eq;
    struct fid_wait *wait_set;
    struct fid_cq *cq;
    struct fid_av *av;
    struct fid_ep *ep;
    fi_addr_t peer;
    int wait_fd;
    uint64_t next_key, slots;
    /* Providers may write through an operation's context, so each slot has a real one. */
    struct fi_context2 *contexts;
};

/* Unless said otherwise these return a negative libfabric code on failure, described in *error. */

int64_t efx_constant(const char *name); /* INT64_MIN if unknown */
int efx_load(const char *path, struct efx_error *error);
int efx_version(void);
int efx_describe(const struct efx_request *request, struct efx_offer *offer, struct efx_error *error);

struct efx_channel *efx_open(const struct efx_request *request, int slots, int wait, struct efx_offer *offer,
                             struct efx_error *error); /* null on failure */
int efx_address(struct efx_channel *channel, void *address, int capacity, struct efx_error *error);
int efx_connect(struct efx_channel *channel, const void *address, struct efx_error *error);
struct fid_mr *efx_register(struct efx_channel *channel, void *start, uint64_t length, uint64_t access,
                            struct efx_error *error); /* null on failure */
void *efx_descriptor(struct fid_mr *region);
int efx_deregister(struct fid_mr *region, struct efx_error *error);

/* These two return how many were posted: fewer than count means "try again". */
int efx_send(struct efx_channel *channel, const struct efx_work *work, int count, struct efx_error *error);
int efx_receive(struct efx_channel *channel, const struct efx_work *work, int count, struct efx_error *error);
int efx_poll(struct efx_channel *channel, struct efx_completion *completions, struct efx_error *error);
int efx_check_events(struct efx_channel *channel, struct efx_error *error);
int efx_wait_fd(struct efx_channel *channel); /* -1 if there is none */
int efx_may_sleep(struct efx_channel *channel);

/* Regions are closed between these two. */
int efx_close_endpoint(struct efx_channel *channel, struct efx_error *error);
int efx_close(struct efx_channel *channel, struct efx_error *error);

#endif
