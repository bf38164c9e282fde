/*
 * A software EFA device for LD_PRELOAD: the ibv_* and efadv_* calls that libfabric's efa provider makes, so that the
 * unchanged provider runs between processes of one host. Start programs through bin/with-soft-efa.
 */
#include "softefa.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr

#define CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
struct settings settings;
struct pair *pairs;

static void unlock(int *unused) { (void)unused, pthread_mutex_unlock(&big_lock); }
/* Holds the lock to the end of the block. */
#define LOCKED int held __attribute__((cleanup(unlock), unused)) = pthread_mutex_lock(&big_lock)

static void *refuse(int code) { return errno = code, NULL; }

void say(const char *format, ...) {
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "soft-efa[%u]: %s\n", settings.host, text);
}

static uint32_t power_of_two(uint32_t least) {
    uint32_t power = 1;
    while (power < least) power *= 2;
    return power;
}

/* The vendor structures grow with each release, and the caller says how long its own is. */
static int answer(void *to, uint32_t room, const void *from, size_t length) {
    memset(to, 0, room);
    memcpy(to, from, length < room ? length : room);
    return 0;
}

/* ---- The device ---- */

static struct ibv_device device = {.node_type = IBV_NODE_UNSPECIFIED, .transport_type = IBV_TRANSPORT_UNSPECIFIED,
                                   .name = "efa_0", .dev_name = "uverbs0"};
static const uint8_t gid_prefix[12] = {0xfe, 0x80, [8] = 0x0e, 0xfa, 0x00, 0xff};

static void gid_of(uint32_t host, union ibv_gid *gid) {
    uint32_t big = htobe32(host);
    memcpy(gid->raw, gid_prefix, sizeof gid_prefix);
    memcpy(gid->raw + sizeof gid_prefix, &big, sizeof big);
}

static uint64_t number(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 0) : otherwise;
}

struct ibv_device **ibv_get_device_list(int *count) {
    LOCKED;
    struct ibv_device **list = calloc(2, sizeof *list);
    const char *folder = getenv("SOFT_EFA_DIR");
    if (!list) return NULL;
    if (folder && !settings.folder) {
        settings = (struct settings){
            .folder = strdup(folder), .host = (uint32_t)number("SOFT_EFA_HOST", (uint64_t)getpid()),
            .seed = number("SOFT_EFA_REORDER", 0), .delay = number("SOFT_EFA_DELAY_US", 0),
            .timeout = 1000 * number("SOFT_EFA_TIMEOUT_MS", 2000), .memlock = number("SOFT_EFA_MEMLOCK", UINT64_MAX),
            .trace = number("SOFT_EFA_TRACE", 0), .log = number("SOFT_EFA_LOG", 0), .rdma = number("SOFT_EFA_RDMA", 0)};
        settings.part = settings.rdma ? 0xefa2 : 0xefa1;
        settings.pairs = number("SOFT_EFA_QUEUE_PAIRS", MAX_QPS);
        if (settings.pairs > MAX_QPS) settings.pairs = MAX_QPS;
        snprintf(device.ibdev_path, sizeof device.ibdev_path, "%s/sys/class/infiniband/efa_0", folder);
        snprintf(device.dev_path, sizeof device.dev_path, "%s/sys/class/infiniband_verbs/uverbs0", folder);
    }
    if (settings.folder) list[0] = &device;
    if (count) *count = list[0] != NULL;
    return list;
}

/* The device pins nothing, so the memlock limit that a program sees is the device's and not the kernel's. */
int getrlimit(__rlimit_resource_t resource, struct rlimit *limit) {
    if (resource != RLIMIT_MEMLOCK) return prlimit(0, resource, NULL, limit);
    limit->rlim_cur = limit->rlim_max = number("SOFT_EFA_MEMLOCK", RLIM_INFINITY);
    return 0;
}

void ibv_free_device_list(struct ibv_device **list) { free(list); }
const char *ibv_get_device_name(struct ibv_device *of) { return of->name; }
int ibv_fork_init(void) { return 0; }
enum ibv_fork_status ibv_is_fork_initialized(void) { return IBV_FORK_UNNEEDED; }

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
    *attr = (struct ibv_device_attr){
        .fw_ver = "0.0.0.0", .max_mr_size = 96ull << 30, .page_size_cap = ~0xfffull, .vendor_id = 0x1d0f,
        .vendor_part_id = (uint32_t)settings.part, .hw_ver = (uint32_t)settings.part, .max_qp = (int)settings.pairs,
        .max_qp_wr = SEND_DEPTH, .max_sge = SEND_SGES, .max_sge_rd = 1, .max_cq = MAX_QUEUES, .max_cqe = 1 << 20,
        .max_mr = MAX_REGIONS, .max_pd = MAX_DOMAINS, .max_ah = MAX_HANDLES, .max_pkeys = 1, .phys_port_cnt = 1};
    return 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr, size_t room) {
    struct ibv_port_attr all = {.state = IBV_PORT_ACTIVE, .max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_4096,
                                .gid_tbl_len = 1, .max_msg_sz = MAX_MESSAGE, .pkey_tbl_len = 1, .lmc = 1,
                                .max_vl_num = 1, .active_width = 2, .active_speed = 32, .phys_state = 5};
    return port == 1 ? answer(attr, (uint32_t)room, &all, sizeof all) : EINVAL;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr) {
    return query_port(context, port, (struct ibv_port_attr *)attr, offsetof(struct ibv_port_attr, flags));
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid) {
    return gid_of(settings.host, gid), 0;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *key) { return *key = 0xffff, 0; }

int efadv_query_device(struct ibv_context *context, void *attr, uint32_t room) {
    enum { READ = 1, RNR_RETRY = 2, SOURCE_GID = 4, WRITE = 8, UNSOLICITED = 16 };
    struct {
        uint64_t mask;
        uint32_t send_depth, receive_depth;
        uint16_t send_sges, receive_sges, inline_size, wide_inline_size;
        uint32_t abilities, rdma_size;
    } all = {0, SEND_DEPTH, RECEIVE_DESCRIPTORS, SEND_SGES, RECEIVE_SGES, MAX_INLINE, MAX_INLINE,
             RNR_RETRY | SOURCE_GID | (settings.rdma ? READ | WRITE | UNSOLICITED : 0), settings.rdma ? 1u << 30 : 0};
    return answer(attr, room, &all, sizeof all);
}

/* Refusing these keeps libfabric 2.x on the verbs calls, away from the hardware's own queues. */
int efadv_query_cq(struct ibv_cq *cq, void *attr, uint32_t room) { return EOPNOTSUPP; }
int efadv_query_qp_wqs(struct ibv_qp *qp, void *send, void *receive, uint32_t room) { return EOPNOTSUPP; }
int efadv_query_mr(struct ibv_mr *mr, void *attr, uint32_t room) { return memset(attr, 0, room), 0; }
int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode op, uint32_t flags) { return 0; }
struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) { return refuse(EOPNOTSUPP); }
struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr) { return refuse(EOPNOTSUPP); }

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd, int access) {
    return refuse(EOPNOTSUPP);
}

/* ---- Protection domains, regions and address handles ---- */

struct region {
    struct ibv_mr mr;
    bool writable;
};

static struct region *regions[MAX_REGIONS];
static uint64_t registered, most_registered;
static uint32_t domains, queues;

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    LOCKED;
    if (domains == MAX_DOMAINS) return refuse(ENOMEM);
    struct domain *domain = calloc(1, sizeof *domain);
    if (domain) domain->pd.context = context, domains++;
    return (struct ibv_pd *)domain;
}

int ibv_dealloc_pd(struct ibv_pd *pd) {
    LOCKED;
    return ((struct domain *)pd)->users ? EBUSY : (free(pd), domains--, 0);
}

static size_t pages_under(const void *start, size_t length, void **first) {
    uintptr_t mask = (uintptr_t)getpagesize() - 1, low = (uintptr_t)start & ~mask;
    if (first) *first = (void *)low;
    return (((uintptr_t)start + length + mask) & ~mask) - low;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *start, size_t length, uint64_t iova, unsigned access) {
    enum { POPULATE_READ = 22, POPULATE_WRITE = 23 };
    static uint32_t generation;
    unsigned known = IBV_ACCESS_LOCAL_WRITE | (settings.rdma ? IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE : 0);
    bool writable = access & IBV_ACCESS_LOCAL_WRITE;
    void *first;
    size_t pinned = pages_under(start, length, &first);
    if (!length || (access & IBV_ACCESS_REMOTE_WRITE && !writable)) return refuse(EINVAL);
    if (iova != (uintptr_t)start || access & ~(known | IBV_ACCESS_OPTIONAL_RANGE)) return refuse(EOPNOTSUPP);
    /* Pinning makes every page resident, and fails on one that lacks the access. Kernels before 5.14 skip this. */
    if (!madvise(first, 0, POPULATE_READ) && madvise(first, pinned, writable ? POPULATE_WRITE : POPULATE_READ))
        return refuse(EFAULT);

    LOCKED;
    uint32_t index = 1;
    while (index < MAX_REGIONS && regions[index]) index++;
    if (index == MAX_REGIONS || registered + pinned > settings.memlock) return refuse(ENOMEM);
    struct region *region = regions[index] = malloc(sizeof *region);
    if (!region) return NULL;
    uint32_t key = (++generation & 0xff) * MAX_REGIONS + index;
    *region = (struct region){{pd->context, pd, start, length, index, key, key}, writable};
    ((struct domain *)pd)->users++;
    registered += pinned;
    if (registered > most_registered) {
        most_registered = registered;
        if (settings.log) say("registered %zu bytes, %ju in all", length, (uintmax_t)registered);
    }
    return &region->mr;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access) {
    return ibv_reg_mr_iova2(pd, start, length, (uintptr_t)start, (unsigned)access);
}

int ibv_dereg_mr(struct ibv_mr *mr) {
    LOCKED;
    registered -= pages_under(mr->addr, mr->length, NULL);
    ((struct domain *)mr->pd)->users--;
    regions[mr->handle] = NULL;
    return free(mr), 0;
}

bool region_covers(const struct ibv_pd *pd, const struct ibv_sge *sge, bool writing) {
    const struct region *region = regions[sge->lkey % MAX_REGIONS];
    if (!sge->length) return true;
    if (!region || region->mr.lkey != sge->lkey || region->mr.pd != pd || (writing && !region->writable)) return false;
    uint64_t offset = sge->addr - (uintptr_t)region->mr.addr;
    return offset <= region->mr.length && sge->length <= region->mr.length - offset;
}

static uint32_t handle_for(const struct domain *domain, uint32_t host) {
    for (uint32_t i = 0; i < domain->handles_used; i++)
        if (domain->handles[i].users && domain->handles[i].host == host) return i;
    return NO_HANDLE;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr) {
    LOCKED;
    struct domain *domain = (struct domain *)pd;
    uint32_t host;
    if (memcmp(attr->grh.dgid.raw, gid_prefix, sizeof gid_prefix)) return refuse(EINVAL);
    memcpy(&host, attr->grh.dgid.raw + sizeof gid_prefix, sizeof host);
    uint32_t index = handle_for(domain, host = be32toh(host));
    if (index == NO_HANDLE)
        for (index = 0; index < MAX_HANDLES && domain->handles[index].users;) index++;
    struct ibv_ah *ah = index < MAX_HANDLES ? malloc(sizeof *ah) : NULL;
    if (!ah) return refuse(ENOMEM);
    if (index >= domain->handles_used) domain->handles_used = index + 1;
    domain->handles[index].host = host;
    domain->handles[index].users++;
    domain->users++;
    *ah = (struct ibv_ah){pd->context, pd, index};
    return ah;
}

int ibv_destroy_ah(struct ibv_ah *ah) {
    LOCKED;
    struct domain *domain = (struct domain *)ah->pd;
    domain->handles[ah->handle].users--;
    domain->users--;
    return free(ah), 0;
}

int efadv_query_ah(struct ibv_ah *ah, void *attr, uint32_t room) {
    struct { uint64_t mask; uint16_t number, unused[3]; } all = {.number = (uint16_t)ah->handle};
    return answer(attr, room, &all, sizeof all);
}

/* ---- Completion queues ---- */

static enum ibv_wc_status verbs_status(enum status status) {
    switch (status) {
    case DONE: return IBV_WC_SUCCESS;
    case UNSUPPORTED: case BAD_HANDLE: return IBV_WC_LOC_QP_OP_ERR;
    case BAD_KEY: return IBV_WC_LOC_PROT_ERR;
    case TOO_LONG: return IBV_WC_LOC_LEN_ERR;
    case NO_SUCH_QP: return IBV_WC_REM_INV_RD_REQ_ERR;
    case NOT_READY: return IBV_WC_RNR_RETRY_EXC_ERR;
    case TOO_LONG_FOR_PEER: return IBV_WC_REM_INV_REQ_ERR;
    default: return IBV_WC_RESP_TIMEOUT_ERR;
    }
}

static bool sends_to(const struct pair *pair, const struct queue *queue) { return pair->qp.qp_base.send_cq == (void *)queue; }
static bool receives_to(const struct pair *pair, const struct queue *queue) { return pair->qp.qp_base.recv_cq == (void *)queue; }

/* A work request keeps its place in the queue until the reader moves past its completion. */
static void release_current(struct queue *queue) {
    if (queue->current_pair && queue->current.opcode == IBV_WC_RECV) queue->current_pair->receives_freed++;
    else if (queue->current_pair) queue->current_pair->sends_held--;
    queue->current_pair = NULL;
}

static bool next_from(struct queue *queue, struct pair *pair, bool receiving) {
    struct ibv_wc wc = {.qp_num = pair->qp.qp_base.qp_num};
    enum status status;
    if (receiving) {
        struct arrival arrival;
        if (!receives_to(pair, queue) || (status = wire_take(pair, &arrival, &wc.wr_id)) == LATER) return false;
        wc.opcode = IBV_WC_RECV, wc.byte_len = arrival.length, wc.src_qp = arrival.qp, wc.imm_data = arrival.immediate;
        wc.wc_flags = arrival.has_immediate ? IBV_WC_WITH_IMM : 0;
        wc.slid = (uint16_t)handle_for((struct domain *)pair->qp.qp_base.pd, queue->current_host = arrival.host);
    } else {
        if (!sends_to(pair, queue) || pair->finished_out == pair->finished_in) return false;
        struct finished *finished = pair->finished + pair->finished_out++ % pair->cap.max_send_wr;
        wc.wr_id = finished->id, wc.opcode = finished->opcode, status = finished->status;
    }
    wc.vendor_err = (uint32_t)status;
    queue->cq.status = wc.status = verbs_status(status);
    queue->cq.wr_id = wc.wr_id;
    queue->current = wc;
    queue->current_pair = pair;
    return true;
}

static int next_poll(struct ibv_cq_ex *cq) {
    LOCKED;
    struct queue *queue = (struct queue *)cq;
    bool receiving = queue->turn++ & 1;
    release_current(queue);
    for (struct pair *pair = pairs; pair; pair = pair->next)
        if (next_from(queue, pair, receiving) || next_from(queue, pair, !receiving)) return 0;
    return ENOENT;
}

static void catch_up(struct queue *queue) {
    LOCKED;
    uint64_t unread = 0;
    for (struct pair *pair = pairs; pair; pair = pair->next) {
        if (sends_to(pair, queue)) wire_advance(pair), unread += pair->finished_in - pair->finished_out;
        if (receives_to(pair, queue)) unread += pair->map.inbox->filled - pair->taken;
    }
    if (unread <= (uint64_t)queue->cq.cqe || queue->overrun) return;
    queue->overrun = true;
    say("OVERRUN: %ju completions in a queue of %d; hardware would have lost some", (uintmax_t)unread, queue->cq.cqe);
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr) {
    return catch_up((struct queue *)cq), next_poll(cq);
}

static void end_poll(struct ibv_cq_ex *cq) {
    LOCKED;
    release_current((struct queue *)cq);
}

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *wc) {
    struct queue *queue = (struct queue *)cq;
    int count = 0;
    catch_up(queue);
    while (count < room && !next_poll(&queue->cq)) wc[count++] = queue->current;
    return end_poll(&queue->cq), count;
}

#define READER(type, field) \
    static type read_##field(struct ibv_cq_ex *cq) { return ((struct queue *)cq)->current.field; }
READER(enum ibv_wc_opcode, opcode) READER(uint32_t, vendor_err) READER(uint32_t, byte_len) READER(__be32, imm_data)
READER(uint32_t, qp_num) READER(uint32_t, src_qp) READER(unsigned, wc_flags) READER(uint32_t, slid)
READER(uint8_t, sl) READER(uint8_t, dlid_path_bits)

/* The source's address is given only when there is no handle to name it by. */
static int read_sgid(void *vendor, union ibv_gid *gid) {
    struct queue *queue = CONTAINER(vendor, struct queue, vendor);
    return queue->current.slid == NO_HANDLE ? (gid_of(queue->current_host, gid), 0) : -ENOENT;
}

static bool is_unsolicited(void *vendor) { return false; }

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr) {
    if (!attr->cqe || attr->cqe > 1 << 20) return refuse(EINVAL);
    LOCKED;
    if (queues == MAX_QUEUES) return refuse(ENOMEM);
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue) return NULL;
    queues++;
    queue->cq = (struct ibv_cq_ex){
        .context = context, .channel = attr->channel, .cq_context = attr->cq_context, .cqe = (int)power_of_two(attr->cqe),
        .start_poll = start_poll, .next_poll = next_poll, .end_poll = end_poll, .read_opcode = read_opcode,
        .read_vendor_err = read_vendor_err, .read_byte_len = read_byte_len, .read_imm_data = read_imm_data,
        .read_qp_num = read_qp_num, .read_src_qp = read_src_qp, .read_wc_flags = read_wc_flags, .read_slid = read_slid,
        .read_sl = read_sl, .read_dlid_path_bits = read_dlid_path_bits};
    queue->vendor.read_sgid = read_sgid;
    queue->vendor.is_unsolicited = is_unsolicited;
    return &queue->cq;
}

struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr, void *more, uint32_t room) {
    return create_cq_ex(context, attr);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *own, struct ibv_comp_channel *channel, int vector) {
    struct ibv_cq_init_attr_ex attr = {.cqe = (uint32_t)size, .cq_context = own, .channel = channel};
    return (struct ibv_cq *)create_cq_ex(context, &attr);
}

void *efadv_cq_from_ibv_cq_ex(struct ibv_cq_ex *cq) { return &((struct queue *)cq)->vendor; }

int ibv_destroy_cq(struct ibv_cq *cq) {
    LOCKED;
    return ((struct queue *)cq)->users ? EBUSY : (free(cq), queues--, 0);
}

/* A completion channel is a named pipe, so that a sender in another process can raise its event. */
static char *pipe_path(char path[static 4096], const struct channel *channel) {
    snprintf(path, 4096, "%s/%s", settings.folder, channel->name);
    return path;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    static _Atomic unsigned made;
    char path[4096];
    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel) return NULL;
    snprintf(channel->name, sizeof channel->name, "events-%d-%u", getpid(), made++);
    mkfifo(pipe_path(path, channel), 0600);
    channel->channel = (struct ibv_comp_channel){.context = context, .fd = open(path, O_RDWR | O_CLOEXEC)};
    return channel->channel.fd < 0 ? (free(channel), NULL) : &channel->channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    char path[4096];
    unlink(pipe_path(path, (struct channel *)channel));
    close(channel->fd);
    return free(channel), 0;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only) {
    LOCKED;
    struct queue *queue = (struct queue *)cq;
    if (!cq->channel) return EOPNOTSUPP;
    queue->armed = true;
    for (struct pair *pair = pairs; pair; pair = pair->next)
        if (receives_to(pair, queue)) pair->map.inbox->armed = true;
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **own) {
    uint64_t address;
    if (read(channel->fd, &address, sizeof address) != sizeof address) return -1;
    *cq = (struct ibv_cq *)(uintptr_t)address;
    *own = (*cq)->cq_context;
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}

/* ---- Queue pairs. The caller keeps one queue pair's posts from overlapping, as libfabric does. ---- */

static struct send *fail_batch(struct pair *pair, int code) {
    if (!pair->build_error) pair->build_error = code;
    return NULL;
}

static struct send *begin(struct ibv_qp_ex *qp, enum ibv_wc_opcode opcode) {
    struct pair *pair = (struct pair *)qp;
    if (pair->build_error || qp->qp_base.state != IBV_QPS_RTS) return fail_batch(pair, EINVAL);
    if (pair->sends_held + pair->built == pair->cap.max_send_wr) return fail_batch(pair, ENOMEM);
    pair->building[pair->built] = (struct send){.id = qp->wr_id, .opcode = opcode, .handle = NO_HANDLE};
    return pair->building + pair->built++;
}

static struct send *latest(struct ibv_qp_ex *qp) {
    struct pair *pair = (struct pair *)qp;
    return pair->build_error || !pair->built ? fail_batch(pair, EINVAL) : pair->building + pair->built - 1;
}

static void wr_start(struct ibv_qp_ex *qp) { ((struct pair *)qp)->built = 0, ((struct pair *)qp)->build_error = 0; }
static void wr_send(struct ibv_qp_ex *qp) { begin(qp, IBV_WC_SEND); }
static void wr_read(struct ibv_qp_ex *qp, uint32_t key, uint64_t address) { begin(qp, IBV_WC_RDMA_READ); }
static void wr_write(struct ibv_qp_ex *qp, uint32_t key, uint64_t address) { begin(qp, IBV_WC_RDMA_WRITE); }
static void wr_write_imm(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, __be32 data) { begin(qp, IBV_WC_RDMA_WRITE); }

static void wr_send_imm(struct ibv_qp_ex *qp, __be32 data) {
    struct send *send = begin(qp, IBV_WC_SEND);
    if (send) send->immediate = data, send->has_immediate = true;
}

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *sges) {
    struct pair *pair = (struct pair *)qp;
    struct send *send = count > pair->cap.max_send_sge ? fail_batch(pair, EINVAL) : latest(qp);
    for (size_t i = 0; send && i < count; i++) send->sges[send->count++] = sges[i], send->length += sges[i].length;
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, uint32_t length) {
    wr_set_sge_list(qp, 1, &(struct ibv_sge){address, length, key});
}

static void wr_set_inline_data(struct ibv_qp_ex *qp, void *bytes, size_t length) {
    struct pair *pair = (struct pair *)qp;
    struct send *send = latest(qp);
    if (send && send->length + length > pair->cap.max_inline_data) send = fail_batch(pair, EINVAL);
    if (!send) return;
    memcpy(send->bytes + send->length, bytes, length);
    send->length += (uint32_t)length;
    send->is_inline = true;
}

static void wr_set_inline_data_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_data_buf *buffers) {
    for (size_t i = 0; i < count; i++) wr_set_inline_data(qp, buffers[i].addr, buffers[i].length);
}

static void wr_set_ud_addr(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t number, uint32_t key) {
    struct send *send = latest(qp);
    if (send) send->handle = ah->handle, send->qp = number, send->qkey = key;
}

/* One bad request takes its whole batch with it. */
static int wr_complete(struct ibv_qp_ex *qp) {
    LOCKED;
    struct pair *pair = (struct pair *)qp;
    if (pair->build_error && settings.log) say("qp %u: a batch was refused: %s", qp->qp_base.qp_num, strerror(pair->build_error));
    if (!pair->build_error) wire_submit(pair);
    return pair->build_error;
}

/* Here the requests ahead of a bad one are still sent. */
static int post_send(struct ibv_qp *base, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    LOCKED;
    struct pair *pair = (struct pair *)base;
    struct ibv_qp_ex *qp = &pair->qp;
    for (wr_start(qp); wr; wr = wr->next) {
        uint32_t before = pair->built;
        qp->wr_id = wr->wr_id;
        if (wr->opcode == IBV_WR_SEND) wr_send(qp);
        else if (wr->opcode == IBV_WR_SEND_WITH_IMM) wr_send_imm(qp, wr->imm_data);
        else fail_batch(pair, EINVAL);
        if (!(wr->send_flags & IBV_SEND_INLINE)) wr_set_sge_list(qp, (size_t)wr->num_sge, wr->sg_list);
        for (int i = 0; wr->send_flags & IBV_SEND_INLINE && i < wr->num_sge; i++)
            wr_set_inline_data(qp, (void *)(uintptr_t)wr->sg_list[i].addr, wr->sg_list[i].length);
        wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn, wr->wr.ud.remote_qkey);
        if (!pair->build_error) continue;
        pair->built = before;
        *bad = wr;
        break;
    }
    wire_submit(pair);
    return pair->build_error;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    LOCKED;
    struct pair *pair = (struct pair *)qp;
    struct inbox *inbox = pair->map.inbox;
    for (; wr; wr = wr->next) {
        if (qp->state == IBV_QPS_RESET || (uint32_t)wr->num_sge > pair->cap.max_recv_sge) return *bad = wr, EINVAL;
        if (inbox->posted - pair->receives_freed == inbox->depth) return *bad = wr, ENOMEM;
        uint32_t index = (uint32_t)(inbox->posted % inbox->depth), room = 0;
        struct receive *receive = pair->receives + index;
        *receive = (struct receive){.id = wr->wr_id, .count = wr->num_sge};
        for (int i = 0; i < wr->num_sge; i++) receive->sges[i] = wr->sg_list[i], room += wr->sg_list[i].length;
        inbox->arrivals[index].room = room;
        inbox->posted++;
    }
    return 0;
}

static void free_pair(struct pair *pair) {
    free(pair->building), free(pair->waiting), free(pair->finished), free(pair->receives), free(pair);
}

static void count_users(struct ibv_qp *qp, int change) {
    ((struct domain *)qp->pd)->users += (uint32_t)change;
    ((struct queue *)qp->send_cq)->users += (uint32_t)change;
    ((struct queue *)qp->recv_cq)->users += (uint32_t)change;
}

struct ibv_qp *efadv_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr, void *more, uint32_t room) {
    LOCKED;
    struct ibv_qp_cap cap = attr->cap;
    if (attr->qp_type != IBV_QPT_DRIVER) return refuse(EOPNOTSUPP);
    if (!cap.max_recv_sge) cap.max_recv_sge = 1;
    if (cap.max_send_wr > SEND_DEPTH || cap.max_send_sge > SEND_SGES || cap.max_recv_sge > RECEIVE_SGES ||
        cap.max_recv_wr > RECEIVE_DESCRIPTORS / cap.max_recv_sge || cap.max_inline_data > MAX_INLINE ||
        !attr->send_cq || !attr->recv_cq)
        return refuse(EINVAL);
    cap.max_send_wr = power_of_two(cap.max_send_wr);
    cap.max_recv_wr = power_of_two(cap.max_recv_sge * (cap.max_recv_wr ? cap.max_recv_wr : 1)) / cap.max_recv_sge;

    struct pair *pair = malloc(sizeof *pair);
    if (!pair) return NULL;
    *pair = (struct pair){
        .qp = {.qp_base = {.context = context, .qp_context = attr->qp_context, .pd = attr->pd, .send_cq = attr->send_cq,
                           .recv_cq = attr->recv_cq, .state = IBV_QPS_RESET, .qp_type = IBV_QPT_DRIVER},
               .wr_start = wr_start, .wr_complete = wr_complete, .wr_abort = wr_start, .wr_send = wr_send,
               .wr_send_imm = wr_send_imm, .wr_rdma_read = wr_read, .wr_rdma_write = wr_write,
               .wr_rdma_write_imm = wr_write_imm, .wr_set_sge = wr_set_sge, .wr_set_sge_list = wr_set_sge_list,
               .wr_set_inline_data = wr_set_inline_data, .wr_set_inline_data_list = wr_set_inline_data_list,
               .wr_set_ud_addr = wr_set_ud_addr},
        .next = pairs, .cap = cap, .rnr_retry = RETRY_FOREVER,
        .building = calloc(cap.max_send_wr, sizeof(struct send)), .waiting = calloc(cap.max_send_wr, sizeof(struct send)),
        .finished = calloc(cap.max_send_wr, sizeof(struct finished)), .receives = calloc(cap.max_recv_wr, sizeof(struct receive))};
    int error = pair->building && pair->waiting && pair->finished && pair->receives ? wire_open(pair) : ENOMEM;
    if (error) return free_pair(pair), refuse(error);
    if (attr->recv_cq->channel) {
        strcpy(pair->map.inbox->event_pipe, ((struct channel *)attr->recv_cq->channel)->name);
        pair->map.inbox->event_cq = (uintptr_t)attr->recv_cq;
    }
    if (settings.log)
        say("qp %u: %u sends, %u receives, completion queue of %d%s", pair->qp.qp_base.qp_num, cap.max_send_wr,
            cap.max_recv_wr, attr->recv_cq->cqe, attr->recv_cq->channel ? " with events" : "");
    count_users(&pair->qp.qp_base, 1);
    pairs = pair;
    return &pair->qp.qp_base;
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp) { return (struct ibv_qp_ex *)qp; }

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) {
    LOCKED;
    struct pair *pair = (struct pair *)qp;
    if (mask & IBV_QP_RNR_RETRY && attr->rnr_retry > RETRY_FOREVER) return EINVAL;
    if (mask & IBV_QP_RNR_RETRY) pair->rnr_retry = attr->rnr_retry;
    if (mask & IBV_QP_QKEY) pair->map.inbox->qkey = attr->qkey;
    if (mask & IBV_QP_STATE) qp->state = attr->qp_state;
    pair->map.inbox->open = qp->state == IBV_QPS_RTR || qp->state == IBV_QPS_RTS;
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp) {
    LOCKED;
    struct pair *pair = (struct pair *)qp, **link = &pairs;
    struct queue *used[] = {(struct queue *)qp->send_cq, (struct queue *)qp->recv_cq};
    while (*link != pair) link = &(*link)->next;
    *link = pair->next;
    for (int i = 0; i < 2; i++)
        if (used[i]->current_pair == pair) used[i]->current_pair = NULL;
    count_users(qp, -1);
    wire_close(pair);
    return free_pair(pair), 0;
}

/* ---- Opening. verbs.h reaches much of the above through these tables, in inline functions. ---- */

struct ibv_context *ibv_open_device(struct ibv_device *wanted) {
    LOCKED;
    if (wanted != &device || !wire_start()) return refuse(ENODEV);
    struct verbs_context *verbs = malloc(sizeof *verbs);
    if (!verbs) return NULL;
    *verbs = (struct verbs_context){
        .query_port = query_port, .create_cq_ex = create_cq_ex, .sz = sizeof *verbs,
        .context = {.device = &device, .cmd_fd = -1, .async_fd = -1, .num_comp_vectors = 2,
                    .ops = {.poll_cq = poll_cq, .req_notify_cq = req_notify_cq, .post_send = post_send, .post_recv = post_recv},
                    .abi_compat = __VERBS_ABI_IS_EXTENDED}};
    return &verbs->context;
}

int ibv_close_device(struct ibv_context *context) { return free(CONTAINER(context, struct verbs_context, context)), 0; }
