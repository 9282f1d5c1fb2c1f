/*
 * How to write a scenario. Each runs in a process of its own, once on each host that it names;
 * ctests/harness/hosts.py describes those. Every C file of these two folders is found and built:
 *
 *   same/     SAME(name, "host host") { ... }
 *             All that it prints, the mock's log and stderr included, must equal the reference's.
 *   better/   BETTER(name, "host", "what holds") { ... }
 *             It must return with every EXPECT true, whatever the reference does.
 */
#ifndef SCENARIO_H
#define SCENARIO_H

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include "../mock/mock_hca.h"

/* The calls on the global port are under test too. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define SCENARIO(name, hosts, claim) \
	static void scenario_##name(void); \
	__attribute__((constructor)) static void add_##name(void) \
	{ add_scenario(#name, hosts, claim, scenario_##name); } \
	static void scenario_##name(void)
#define SAME(name, hosts) SCENARIO(name, hosts, "as the reference")
#define BETTER(name, hosts, claim) SCENARIO(name, hosts, claim)
void add_scenario(const char *name, const char *hosts, const char *claim, void (*run)(void));

#define LENGTH(array) ((int)(sizeof(array) / sizeof(*(array))))
#define EACH(item, array) for (__typeof__(&*(array)) item = (array); item < (array) + LENGTH(array); item++)
#define UNUSED __attribute__((unused))
#define script mock_hca_script
#define count mock_hca_count

/* Print a call and its result. The _ERRNO forms add errno when the call failed. */
#define SHOW(call) show_int(#call, (errno = 0, (call)), false)
#define SHOW_ERRNO(call) show_int(#call, (errno = 0, (call)), true)
#define SHOW_PTR(call, expected) show_pointer(#call, (errno = 0, (call)), expected, false)
#define SHOW_PTR_ERRNO(call, expected) show_pointer(#call, (errno = 0, (call)), expected, true)
long show_int(const char *call, long value, bool with_errno);
void *show_pointer(const char *call, void *value, const void *expected, bool with_errno);
void show_bytes(const char *label, const void *bytes, size_t size);
void show_portid(const ib_portid_t *id);
void show_port(const umad_port_t *port);
void show_umad(void *umad, int length);	/* with the low half of the TID masked */
int show_open(const char *call, int fd);	/* says which umadN it is, by registering on it */

#define HOLDS(condition, text) ((condition) ? (void)0 : unmet(__FILE__, __LINE__, text))
#define EXPECT(condition) HOLDS(condition, #condition)
#define EXPECT_ERRNO(failed, wanted) HOLDS((errno = 0, failed) && errno == (wanted), #failed " with " #wanted)
#define EXPECT_ERROR(failed) HOLDS((errno = 0, failed) && errno != 0, #failed " with errno set")
__attribute__((noreturn)) void unmet(const char *file, int line, const char *condition);

/* The scenario counts as hung `ms` from now, plus an allowance for a busy machine. */
void within(int ms);
long now_ms(void);
/* Like the mock's timeouts and unlike usleep, this takes longer under valgrind. */
void sleep_ms(int ms);
/* A scenario may then do less of its work. */
bool under_valgrind(void);

#define LID(number) (&(ib_portid_t){ .lid = (number) })
ib_portid_t *lid_at(int lid);	/* an address that outlasts its block */
#define VENDOR1 0x0a
#define VENDOR2 0x33

/*
 * Returns `memory`, which the scenario holds until it exits and which is therefore no leak. The
 * helpers below do this for what they return. Only the latest 4,096 pointers are held.
 */
void *keep(void *memory);

/* mlx5_0 port 1, with an agent for every class that libibmad speaks. */
struct ibmad_port *open_port(int timeout_ms, int retries);

/* One query; true if it succeeds with exactly the data of that LID and block or port. */
bool smp_ok(const struct ibmad_port *port, int lid, int block);
bool pma_ok(const struct ibmad_port *port, int lid, int number);
/* Whether `data` is the PortCounters of that LID and port. */
bool has_counters_of(const void *data, int lid, int number);

/* Buffers filled with FILL. A fenced one ends where a page that cannot be touched begins. */
#define FILL 0xa5
void *filled(size_t size);
void *fenced(size_t size);
bool all_bytes(const void *bytes, int value, size_t size);
void dirty_stack(void);

/* A 256-byte MAD in `mad`; umad_request also addresses it. */
uint8_t *make_mad(uint8_t *mad, int class, int method, int attr, uint64_t tid);
void *umad_request(int lid, int class, int method, int attr, uint64_t tid);

void in_threads(int n, void (*work)(int index));
void signal_every(int us);

/* Repeats `cycle` and expects no more open fds, and under 64 KiB more heap and 2 MiB more RSS. */
void expect_no_growth(int cycles, void (*cycle)(int index));

/* Change the host, which must be `live`. Paths start below /sys/class. */
char *sysfs_read(const char *path);
void sysfs_write(const char *path, const char *text);
void sysfs_rename(const char *from, const char *to);

#endif
