/* The few system calls that the JDK does not offer. Each returns -errno on failure. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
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

/* The length may reach past the file's end, which leaves it room to grow. */
int64_t efx_map_file(int fd, int64_t length) {
    return mapped(mmap(NULL, (size_t)length, PROT_READ, MAP_SHARED, fd, 0));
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

int efx_unmap(void *start, int64_t length) { return munmap(start, (size_t)length) ? -errno : 0; }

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
