/*
 * What the programs that run in the QEMU guest share. They drive libibumad and libibmad against
 * the kernel's ib_umad. On soft RoCE, client and server share one port and address each other by
 * its own GID. On the fake adapters, the client is on fake0 and OpenSM on fake1.
 */
#ifndef GUEST_H
#define GUEST_H

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <infiniband/mad.h>
#include <infiniband/umad.h>

enum { SA = 3, PERF = 4, VENDOR1 = 0x0a, VENDOR2 = 0x32, OUI = 0x001405 };
enum { GET = 1, SET = 2, SEND = 3, GET_TABLE = 0x12, RESPONSE = 0x80 };
enum { MAD = 256, SA_HEADER = 56, TABLE = 10000, RECORD = 80, LONG_MS = 2000, QUIET_MS = 100 };
/* The LIDs that OpenSM gives to the fake adapters, and a counter of fake1. */
enum { PEER_LID = 1, OWN_LID = 2, PEER_SYMBOL_ERRORS = 201 };
enum { MOD_REFUSE = 0xbad, MOD_IGNORE = 0xdead };

typedef union {
	ib_user_mad_t head;
	uint8_t bytes[sizeof(ib_user_mad_t) + SA_HEADER + TABLE];
} packet;

struct topic {
	const char *name;
	void (*run)(void);
};

extern char *device;
extern long all_methods[2];

/* Opens a port of a fake adapter for SMPs of both kinds, counters and the SA. */
struct ibmad_port *open_for_all_classes(char *name);

/* The number in one of the fake cable's parameters, which then becomes `next`. */
unsigned int swap_cable_value(const char *name, unsigned int next);

/* Names the libraries in use, then runs each topic in a process of its own. */
void run_topics(const struct topic *topics, size_t count);

/* Prints a line of the transcript. One that starts with # is a measurement, and is not compared. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
const char *error_name(void);

/* Says a result, with errno where it is negative. */
int show(const char *what, int result);
#define SHOW(what, call) (errno = 0, show(what, call))

/* States what must be true, as a line that starts `holds:` or `unmet:`. */
#define CLAIM(condition) say("%s: %s", (condition) ? "holds" : "unmet", #condition)

/* Says everything about a packet but its TID. */
void describe(const char *what, packet *p, int length);

long now_ms(void);
uint32_t digest(const uint8_t *bytes, int count);
uint8_t *mad_of(packet *p);
uint64_t tid_of(packet *p);
ib_portid_t self(void);

/* A new descriptor whose agent 0 is a client, or with `methods` a server, of the class. */
int endpoint(int class, long *methods);
packet *request(packet *p, int class, int method, uint64_t tid);
int take(int fd, packet *p, int timeout);
int answer(int fd, packet *p, int length);

/* Reads until the descriptor is quiet, and gives the number of MADs. */
int drain(int fd);

/* Answers the pending SA request with TABLE bytes of records, and gives the digest of those. */
uint32_t serve_table(int server);
void *serve_one_table(void *server);

#endif
