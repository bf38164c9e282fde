/* A network driver's own statistics, which sysfs does not have. Reading them needs no privilege. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <net/if.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>

static int ask(int fd, const char *interface, void *command) {
    struct ifreq request = {.ifr_data = command};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", interface);
    return ioctl(fd, SIOCETHTOOL, &request) ? -errno : 0;
}

static int count(int fd, const char *interface) {
    union {
        struct ethtool_sset_info info;
        char room[sizeof(struct ethtool_sset_info) + sizeof(uint32_t)];
    } sets = {.info = {.cmd = ETHTOOL_GSSET_INFO, .sset_mask = 1ULL << ETH_SS_STATS}};
    int result = ask(fd, interface, &sets);
    return result ? result : sets.info.sset_mask ? (int)sets.info.data[0] : 0;
}

/*
 * Returns how many statistics the interface has, or a negative errno. If they are no more than `room`, it gives their
 * names, 32 bytes each, and their values.
 */
int efx_driver_statistics(const char *interface, int room, char *names, uint64_t *values) {
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0) return -errno;
    int found = count(fd, interface);
    if (found > 0 && found <= room) {
        /* The number can change between the calls, and the kernel then writes all that there are. */
        size_t spare = (size_t)found + 65536;
        struct ethtool_gstrings *strings = calloc(1, sizeof *strings + spare * ETH_GSTRING_LEN);
        struct ethtool_stats *stats = calloc(1, sizeof *stats + spare * sizeof(uint64_t));
        int result = -ENOMEM;
        if (strings && stats) {
            *strings = (struct ethtool_gstrings){.cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS, .len = (uint32_t)found};
            *stats = (struct ethtool_stats){.cmd = ETHTOOL_GSTATS, .n_stats = (uint32_t)found};
            result = ask(fd, interface, strings);
            if (!result) result = ask(fd, interface, stats);
            if (!result && (strings->len != (uint32_t)found || stats->n_stats != (uint32_t)found)) result = -EAGAIN;
        }
        if (!result) {
            memcpy(names, strings->data, (size_t)found * ETH_GSTRING_LEN);
            memcpy(values, stats->data, (size_t)found * sizeof(uint64_t));
        }
        free(strings);
        free(stats);
        if (result) found = result;
    }
    close(fd);
    return found == -EOPNOTSUPP ? 0 : found;
}
