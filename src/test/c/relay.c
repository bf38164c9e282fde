/*
 * The peer of the upload benchmark: the least that C can do to pass an HTTP body on in frames. It reads each frame whole
 * from its client, and writes it over TCP to a second process, which discards it. A request is answered once that
 * process has read all of it. It prints its port, and runs until it is killed.
 *
 *   relay FRAME_BYTES
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHUNK (256 * 1024)

static void require(int holds, const char *what) {
    if (holds) return;
    perror(what);
    exit(1);
}

static int listen_on_loopback(struct sockaddr_in *address) {
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t length = sizeof *address;
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    require(!bind(listener, (struct sockaddr *)address, length) && !listen(listener, 1), "listening");
    require(!getsockname(listener, (struct sockaddr *)address, &length), "listening");
    return listener;
}

static void put(int to, const char *bytes, size_t length) {
    require(send(to, bytes, length, 0) == (ssize_t)length, "writing");
}

/* Reads each connection to its end, and closes it. */
static void discard(int listener) {
    static char chunk[CHUNK];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) {
        int from = accept(listener, NULL, NULL);
        require(from >= 0, "accepting");
        while (read(from, chunk, CHUNK) > 0) continue;
        close(from);
    }
}

/* Reads the head of a request that waits for 100 Continue, and gives the length of its body. */
static size_t read_head(int client) {
    char head[4096] = "";
    for (size_t filled = 0; !strstr(head, "\r\n\r\n"); filled++)
        require(filled < sizeof head - 1 && read(client, head + filled, 1) == 1, "reading the request");
    const char *length = strcasestr(head, "Content-Length:"), *welcome = "HTTP/1.1 100 Continue\r\n\r\n";
    require(length != NULL, "finding Content-Length");
    put(client, welcome, strlen(welcome));
    return strtoull(strchr(length, ':') + 1, NULL, 10);
}

int main(int count, char **arguments) {
    struct sockaddr_in own, next;
    require(count == 2, "reading the arguments");
    size_t size = strtoull(arguments[1], NULL, 10);
    int listener = listen_on_loopback(&own), next_listener = listen_on_loopback(&next);
    char *frame = malloc(size);
    pid_t child = fork();
    require(frame && child >= 0, "starting");
    if (!child) discard(next_listener);
    printf("%d\n", ntohs(own.sin_port));
    fflush(stdout);

    for (;;) {
        int client = accept(listener, NULL, NULL), to = socket(AF_INET, SOCK_STREAM, 0);
        require(client >= 0 && !connect(to, (struct sockaddr *)&next, sizeof next), "connecting");
        for (size_t frames = read_head(client) / size; frames; frames--) {
            require(recv(client, frame, size, MSG_WAITALL) == (ssize_t)size, "reading a frame");
            put(to, frame, size);
        }
        require(!shutdown(to, SHUT_WR) && !read(to, frame, 1), "waiting for the end");
        const char *answer = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
        put(client, answer, strlen(answer));
        close(client);
        close(to);
    }
}
