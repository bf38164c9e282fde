#define _GNU_SOURCE
#include "glue.h"

#include <dlfcn.h>
#include <linux/capability.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_eq.h>
#include <rdma/fi_ext.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Wait sets are deprecated in 2.x, and the only way to sleep on the net provider of 1.17. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define RNR_RETRY_FOREVER 7

/* libfabric is loaded at run time: the environment must be set first, and the user may name the library. */
static struct {
    __typeof__(fi_version) *version;
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
} lib;

#define VALUE(name) {#name, (int64_t)(name)}
#define SIZE(type) {#type, sizeof(struct efx_##type)}
#define FIELD(type, field) {#type "." #field, offsetof(struct efx_##type, field)}

static const struct {
    const char *name;
    int64_t value;
} constants[] = {
    VALUE(FI_MSG), VALUE(FI_SEND), VALUE(FI_RECV), VALUE(FI_MORE), VALUE(FI_TRANSMIT_COMPLETE),
    VALUE(FI_COMPLETION), VALUE(FI_CONTEXT), VALUE(FI_CONTEXT2), VALUE(FI_MSG_PREFIX), VALUE(FI_MR_LOCAL),
    VALUE(FI_MR_ALLOCATED), VALUE(FI_MR_VIRT_ADDR), VALUE(FI_MR_PROV_KEY), VALUE(FI_FORMAT_UNSPEC),
    VALUE(FI_SOCKADDR_IN), VALUE(FI_ENOMEM), VALUE(EFAULT), VALUE(CAP_IPC_LOCK),
    VALUE(EFX_WAIT_NONE), VALUE(EFX_WAIT_QUEUE), VALUE(EFX_WAIT_SET), VALUE(EFX_MAX_COMPLETIONS),
    SIZE(request), FIELD(request, provider), FIELD(request, fabric), FIELD(request, device),
    FIELD(request, node), FIELD(request, service), FIELD(request, caps), FIELD(request, mode),
    FIELD(request, mr_mode), FIELD(request, op_flags), FIELD(request, addr_format),
    FIELD(request, tx_size), FIELD(request, rx_size), FIELD(request, av_count), FIELD(request, skip),
    SIZE(offer), FIELD(offer, tx_size), FIELD(offer, rx_size), FIELD(offer, max_msg_size), FIELD(offer, mtu),
    FIELD(offer, mr_mode), FIELD(offer, ep_cnt), FIELD(offer, domain),
    SIZE(error), FIELD(error, code), FIELD(error, provider_code), FIELD(error, slot), FIELD(error, operation),
    FIELD(error, text),
    SIZE(work), FIELD(work, slot), FIELD(work, flags), FIELD(work, head), FIELD(work, head_desc),
    FIELD(work, body), FIELD(work, body_desc), FIELD(work, head_length), FIELD(work, body_length),
    SIZE(completion), FIELD(completion, slot), FIELD(completion, length),
};

int64_t efx_constant(const char *name) {
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (!strcmp(name, constants[i].name)) return constants[i].value;
    return INT64_MIN;
}

static int explain(struct efx_error *error, const char *operation, int code, const char *text) {
    *error = (struct efx_error){.code = -code, .slot = -1};
    snprintf(error->operation, EFX_TEXT, "%s", operation);
    snprintf(error->text, EFX_TEXT, "%s", text);
    return code;
}

/* Passes on a call's result, describing it if it is a failure. */
static int checked(struct efx_error *error, const char *operation, int result) {
    return result < 0 ? explain(error, operation, result, lib.strerror(-result)) : result;
}

#define TRY(function, ...)                                                 \
    do {                                                                   \
        int result = checked(error, #function, function(__VA_ARGS__));     \
        if (result < 0) return result;                                     \
    } while (0)

int efx_load(const char *path, struct efx_error *error) {
    void *handle = dlopen(path, RTLD_NOW);
    if (handle && (lib.version = dlsym(handle, "fi_version")) && (lib.getinfo = dlsym(handle, "fi_getinfo")) &&
        (lib.dupinfo = dlsym(handle, "fi_dupinfo")) && (lib.freeinfo = dlsym(handle, "fi_freeinfo")) &&
        (lib.fabric = dlsym(handle, "fi_fabric")) && (lib.strerror = dlsym(handle, "fi_strerror")))
        return 0;
    return explain(error, "dlopen", -FI_ENOENT, dlerror());
}

int efx_version(void) { return (int)lib.version(); }

static char *copy(const char *text) { return text ? strdup(text) : NULL; }

/*
 * libfabric also offers layered providers under the same name, calls an EFA domain "DEVICE-rdm", and in some versions
 * answers with another fabric than the one that was asked for.
 */
static int wanted(const struct efx_request *request, const struct fi_info *info) {
    const char *domain = info->domain_attr->name;
    size_t length = request->device ? strlen(request->device) : 0;
    return !strcmp(info->fabric_attr->prov_name, request->provider) &&
           (!request->fabric || !strcmp(info->fabric_attr->name, request->fabric)) &&
           (!request->device || (!strncmp(domain, request->device, length) &&
                                 (!domain[length] || !strcmp(domain + length, "-rdm"))));
}

static int find(const struct efx_request *request, struct fi_info **found, struct efx_offer *offer,
                struct efx_error *error) {
    struct fi_info *hints = lib.dupinfo(NULL), *all = NULL, *info;
    if (!hints) return checked(error, "fi_allocinfo", -FI_ENOMEM);
    hints->caps = request->caps;
    hints->mode = request->mode;
    hints->addr_format = (uint32_t)request->addr_format;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->op_flags = request->op_flags;
    hints->domain_attr->mr_mode = (int)request->mr_mode;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->av_type = FI_AV_TABLE;
    hints->fabric_attr->prov_name = copy(request->provider);
    hints->fabric_attr->name = copy(request->fabric);

    uint32_t built = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION);
    int result = lib.getinfo(lib.version() < built ? lib.version() : built, request->node, request->service,
                             request->node || request->service ? FI_SOURCE : 0, hints, &all);
    lib.freeinfo(hints);
    if (result) return checked(error, "fi_getinfo", result);
    uint64_t skip = request->skip;
    for (info = all; info && (!wanted(request, info) || skip--); info = info->next) {}
    info = *found = info ? lib.dupinfo(info) : NULL;
    lib.freeinfo(all);
    if (!info) return checked(error, "fi_getinfo", -FI_ENODATA);

    if (request->tx_size && request->tx_size < info->tx_attr->size) info->tx_attr->size = request->tx_size;
    if (request->rx_size && request->rx_size < info->rx_attr->size) info->rx_attr->size = request->rx_size;
    *offer = (struct efx_offer){
        .tx_size = info->tx_attr->size,
        .rx_size = info->rx_attr->size,
        .max_msg_size = info->ep_attr->max_msg_size,
        .mtu = info->nic && info->nic->link_attr ? info->nic->link_attr->mtu : 0,
        .mr_mode = (uint64_t)info->domain_attr->mr_mode,
        .ep_cnt = info->domain_attr->ep_cnt,
    };
    snprintf(offer->domain, EFX_TEXT, "%s", info->domain_attr->name);
    return 0;
}

int efx_describe(const struct efx_request *request, struct efx_offer *offer, struct efx_error *error) {
    struct fi_info *info = NULL;
    int result = find(request, &info, offer, error);
    if (info) lib.freeinfo(info);
    return result;
}

/* A wait descriptor is found by trying: most EFA versions have none. */
static int open_queue(struct efx_channel *channel, int wait, struct efx_error *error) {
    struct fi_cq_attr plain = {.size = 2 * channel->slots, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_NONE};
    struct fi_cq_attr waiting = plain;
    struct fi_wait_attr set = {.wait_obj = FI_WAIT_FD};
    waiting.wait_obj = FI_WAIT_FD;
    if (wait == EFX_WAIT_SET && !fi_wait_open(channel->fabric, &set, &channel->wait_set)) {
        waiting.wait_obj = FI_WAIT_SET;
        waiting.wait_set = channel->wait_set;
    }
    if (wait != EFX_WAIT_NONE && !fi_cq_open(channel->domain, &waiting, &channel->cq, NULL)) {
        if (fi_control(channel->wait_set ? &channel->wait_set->fid : &channel->cq->fid, FI_GETWAIT, &channel->wait_fd))
            channel->wait_fd = -1;
        return 0;
    }
    channel->cq = NULL;
    TRY(fi_cq_open, channel->domain, &plain, &channel->cq, NULL);
    return 0;
}

static int assemble(struct efx_channel *channel, int wait, size_t av_count, struct efx_error *error) {
    struct fi_eq_attr events = {.size = 16, .wait_obj = FI_WAIT_NONE};
    struct fi_av_attr addresses = {.type = FI_AV_TABLE, .count = av_count};
    int result = checked(error, "fi_fabric", lib.fabric(channel->info->fabric_attr, &channel->fabric, NULL));
    if (result) return result;
    TRY(fi_eq_open, channel->fabric, &events, &channel->eq, NULL);
    TRY(fi_domain, channel->fabric, channel->info, &channel->domain, NULL);
    if ((result = open_queue(channel, wait, error))) return result;
    TRY(fi_av_open, channel->domain, &addresses, &channel->av, NULL);
    TRY(fi_endpoint, channel->domain, channel->info, &channel->ep, NULL);
    /* Without an event queue, efa aborts the process on an internal error. */
    TRY(fi_ep_bind, channel->ep, &channel->eq->fid, 0);
    TRY(fi_ep_bind, channel->ep, &channel->av->fid, 0);
    TRY(fi_ep_bind, channel->ep, &channel->cq->fid, FI_TRANSMIT | FI_RECV);
    if (!strcmp(channel->info->fabric_attr->prov_name, "efa")) {
        size_t retries = RNR_RETRY_FOREVER;
        result = fi_setopt(&channel->ep->fid, FI_OPT_ENDPOINT, FI_OPT_EFA_RNR_RETRY, &retries, sizeof retries);
        if (result && result != -FI_ENOSYS && result != -FI_ENOPROTOOPT) return checked(error, "fi_setopt", result);
    }
    /* Older efa providers call any failure to make its queue pair "invalid", and leave the cause in errno. */
    errno = 0;
    int enabled = fi_enable(channel->ep);
    return checked(error, "fi_enable", enabled == -FI_EINVAL && errno == ENOMEM ? -FI_ENOMEM : enabled);
}

struct efx_channel *efx_open(const struct efx_request *request, int slots, int wait, struct efx_offer *offer,
                             struct efx_error *error) {
    struct efx_error ignored;
    struct efx_channel *channel = calloc(1, sizeof *channel);
    struct fi_context2 *contexts = calloc((size_t)slots, sizeof *contexts);
    if (!channel || !contexts) {
        free(channel);
        free(contexts);
        checked(error, "calloc", -FI_ENOMEM);
        return NULL;
    }
    *channel = (struct efx_channel){
        .peer = FI_ADDR_UNSPEC, .wait_fd = -1, .slots = (uint64_t)slots, .contexts = contexts};
    if (!find(request, &channel->info, offer, error) && !assemble(channel, wait, request->av_count, error)) return channel;
    efx_close(channel, &ignored);
    return NULL;
}

int efx_address(struct efx_channel *channel, void *address, int capacity, struct efx_error *error) {
    size_t length = (size_t)capacity;
    TRY(fi_getname, &channel->ep->fid, address, &length);
    return (int)length;
}

int efx_connect(struct efx_channel *channel, const void *address, struct efx_error *error) {
    int inserted = fi_av_insert(channel->av, address, 1, &channel->peer, 0, NULL);
    return inserted == 1 ? 0 : checked(error, "fi_av_insert", inserted < 0 ? inserted : -FI_EADDRNOTAVAIL);
}

struct fid_mr *efx_register(struct efx_channel *channel, void *start, uint64_t length, uint64_t access,
                            struct efx_error *error) {
    struct fid_mr *region;
    int result = fi_mr_reg(channel->domain, start, length, access, 0, ++channel->next_key, 0, &region, NULL);
    return checked(error, "fi_mr_reg", result) ? NULL : region;
}

void *efx_descriptor(struct fid_mr *region) { return fi_mr_desc(region); }

int efx_deregister(struct fid_mr *region, struct efx_error *error) {
    return checked(error, "fi_close(mr)", fi_close(&region->fid));
}

static int post(struct efx_channel *channel, const struct efx_work *work, int count, int sending,
                struct efx_error *error) {
    const char *operation = sending ? "fi_sendmsg" : "fi_recvmsg";
    for (int i = 0; i < count; i++, work++) {
        struct iovec iov[] = {{work->head, work->head_length}, {work->body, work->body_length}};
        void *desc[] = {work->head_desc, work->body_desc};
        /* efa-direct guards these with assertions only. */
        if (work->slot >= channel->slots || (sending && channel->peer == FI_ADDR_UNSPEC))
            return checked(error, operation, -FI_EINVAL);
        if (sending && work->head_length + work->body_length > channel->info->ep_attr->max_msg_size)
            return checked(error, operation, -FI_EMSGSIZE);
        struct fi_msg message = {.msg_iov = iov, .desc = desc, .iov_count = work->body_length ? 2 : 1,
                                 .addr = sending ? channel->peer : FI_ADDR_UNSPEC,
                                 .context = channel->contexts + work->slot};
        ssize_t result = sending ? fi_sendmsg(channel->ep, &message, work->flags)
                                 : fi_recvmsg(channel->ep, &message, work->flags);
        if (result == -FI_EAGAIN) return i;
        if (result) return checked(error, operation, (int)result);
    }
    return count;
}

int efx_send(struct efx_channel *channel, const struct efx_work *work, int count, struct efx_error *error) {
    return post(channel, work, count, 1, error);
}

int efx_receive(struct efx_channel *channel, const struct efx_work *work, int count, struct efx_error *error) {
    return post(channel, work, count, 0, error);
}

/* An error's context may be null, or the provider's own. */
static int64_t slot_of(const struct efx_channel *channel, const void *context) {
    uintptr_t slot = ((uintptr_t)context - (uintptr_t)channel->contexts) / sizeof *channel->contexts;
    return slot < channel->slots ? (int64_t)slot : -1;
}

static int queued_error(struct efx_error *error, const char *operation, int code, int provider_code,
                        const char *provider_text) {
    /* The codes should be positive, but efa gives some with a minus. */
    code = abs(code), provider_code = abs(provider_code);
    const char *general = lib.strerror(code);
    int adds = provider_code && provider_text && strcmp(general, provider_text);
    char text[EFX_TEXT];
    snprintf(text, sizeof text, "%.60s%s%.190s", general, adds ? ": " : "", adds ? provider_text : "");
    int result = explain(error, operation, code ? -code : -FI_EOTHER, text);
    error->provider_code = provider_code;
    return result;
}

int efx_poll(struct efx_channel *channel, struct efx_completion *completions, struct efx_error *error) {
    struct fi_cq_msg_entry entries[EFX_MAX_COMPLETIONS];
    ssize_t count = fi_cq_read(channel->cq, entries, EFX_MAX_COMPLETIONS);
    if (count == -FI_EAGAIN) return 0;
    if (count == -FI_EAVAIL) {
        /* The entry has grown between versions, and the library may be newer than these headers. */
        struct fi_cq_err_entry failed[2] = {0};
        char text[EFX_TEXT] = "";
        count = fi_cq_readerr(channel->cq, failed, 0);
        if (count == 0 || count == -FI_EAGAIN) return 0;
        if (count < 0) return checked(error, "fi_cq_readerr", (int)count);
        int result = queued_error(error, "completion", failed->err, failed->prov_errno,
                                  fi_cq_strerror(channel->cq, failed->prov_errno, failed->err_data, text, sizeof text));
        error->slot = slot_of(channel, failed->op_context);
        return result;
    }
    for (ssize_t i = 0; i < count; i++) {
        int64_t slot = slot_of(channel, entries[i].op_context);
        if (slot < 0) return explain(error, "fi_cq_read", -FI_EOTHER, "a completion for nothing that was posted");
        completions[i] = (struct efx_completion){(uint64_t)slot, entries[i].len};
    }
    return checked(error, "fi_cq_read", (int)count);
}

int efx_check_events(struct efx_channel *channel, struct efx_error *error) {
    struct fi_eq_err_entry failed = {0};
    struct fi_eq_entry entry;
    uint32_t event;
    char text[EFX_TEXT] = "";
    if (fi_eq_read(channel->eq, &event, &entry, sizeof entry, 0) != -FI_EAVAIL) return 0;
    if (fi_eq_readerr(channel->eq, &failed, 0) <= 0) return 0;
    return queued_error(error, "event", failed.err, failed.prov_errno,
                        fi_eq_strerror(channel->eq, failed.prov_errno, failed.err_data, text, sizeof text));
}

int efx_wait_fd(struct efx_channel *channel) { return channel->wait_fd; }

int efx_may_sleep(struct efx_channel *channel) {
    struct fid *queue = &channel->cq->fid;
    /* net's queue descriptor stays readable after traffic, whatever fi_trywait says; its wait set does not. */
    if (channel->wait_set) return fi_wait(channel->wait_set, 0) == -FI_ETIMEDOUT;
    return fi_trywait(channel->fabric, &queue, 1) == FI_SUCCESS;
}

#define CLOSE(member)                                                                              \
    do {                                                                                           \
        int result = channel->member ? fi_close(&channel->member->fid) : 0;                        \
        if (result) return checked(error, "fi_close(" #member ")", result);                        \
        channel->member = NULL;                                                                    \
    } while (0)

int efx_close_endpoint(struct efx_channel *channel, struct efx_error *error) {
    CLOSE(ep);
    return 0;
}

int efx_close(struct efx_channel *channel, struct efx_error *error) {
    CLOSE(ep);
    CLOSE(cq);
    CLOSE(wait_set);
    CLOSE(av);
    CLOSE(domain);
    CLOSE(eq);
    CLOSE(fabric);
    if (channel->info) lib.freeinfo(channel->info);
    free(channel->contexts);
    free(channel);
    return 0;
}
