/* The few system calls that the JDK does not offer. Each returns -errno on failure. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t mapped(void *address) { return address == MAP_FAILED ? -errno : (int64_t)(intptr_t)address; }

/* Zeroed memory that takes no room until it is touched. */
int64_t efx_map(int64_t length) {
    return mapped(mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/*
 * Another process may shorten a mapped file at any time, and reading a page that has gone raises SIGBUS, in the JVM's
 * checksum and in a provider's memcpy alike. The handler puts a page of zeros there and counts it, so that Java can fail
 * the payload. Any other SIGBUS goes to the handler that was there before.
 */
enum { MAX_FILES = 1 << 16 };
static struct file {
    _Atomic uintptr_t start, length;
    _Atomic int64_t faults;
} files[MAX_FILES];
static _Atomic int files_used;
static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction previous;
static uintptr_t page_size;

static struct file *file_at(uintptr_t address) {
    for (int i = 0; i < files_used; i++)
        if (address - files[i].start < files[i].length) return &files[i];
    return NULL;
}

static void on_bus_error(int number, siginfo_t *info, void *context) {
    int saved = errno;
    uintptr_t page = (uintptr_t)info->si_addr & -page_size;
    struct file *file = info->si_code > 0 ? file_at(page) : NULL;
    /* Counted before and after, so that no reader sees the zeros with the count that it began with. */
    if (file) file->faults++;
    if (file && mmap((void *)page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
        file->faults++;
    else if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(number, info, context);
    else
        sigaction(number, &previous, NULL);
    errno = saved;
}

/* The length may reach past the file's end, which leaves it room to grow. */
int64_t efx_map_file(int fd, int64_t length) {
    pthread_mutex_lock(&files_lock);
    if (!page_size) {
        page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_RESTART}, &previous);
    }
    int i = 0;
    while (i < files_used && files[i].length) i++;
    int64_t start = i == MAX_FILES ? -EMFILE : mapped(mmap(NULL, (size_t)length, PROT_READ, MAP_SHARED, fd, 0));
    if (start > 0) {
        files[i].start = (uintptr_t)start;
        files[i].length = (uintptr_t)length;
        files_used += i == files_used;
    }
    pthread_mutex_unlock(&files_lock);
    return start;
}

void *efx_file_faults(void *start) { return &file_at((uintptr_t)start)->faults; }

int efx_remap_file(int fd, void *start, int64_t length) {
    return mmap(start, (size_t)length, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED ? -errno : 0;
}

int efx_touch(const volatile char *start, int64_t length) {
    for (int64_t at = 0; at < length; at += (int64_t)page_size) (void)start[at];
    (void)start[length - 1];
    return 0;
}

/* Puts a writable mapping of the same file in the place of one from efx_map_file. */
int efx_make_writable(int fd, void *start, int64_t length) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int writable = open(path, O_RDWR | O_CLOEXEC);
    if (writable < 0) return -errno;
    int result = mmap(start, (size_t)length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, writable, 0) == MAP_FAILED ? -errno : 0;
    close(writable);
    return result;
}

int efx_unmap(void *start, int64_t length) {
    pthread_mutex_lock(&files_lock);
    struct file *file = file_at((uintptr_t)start);
    if (file) file->length = 0;
    pthread_mutex_unlock(&files_lock);
    return munmap(start, (size_t)length) ? -errno : 0;
}

int efx_discard(void *start, int64_t length) { return madvise(start, (size_t)length, MADV_DONTNEED) ? -errno : 0; }

int efx_open_file(const char *path) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int64_t efx_file_size(int fd) {
    struct stat status;
    return fstat(fd, &status) ? -errno : status.st_size;
}

int efx_close_file(int fd) { return close(fd) ? -errno : 0; }

int64_t efx_memlock_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit)) return -errno;
    return limit.rlim_cur == RLIM_INFINITY ? INT64_MAX : (int64_t)limit.rlim_cur;
}
