/*
 * For ibmad-compare's tests: a preload that makes the fabric live, or our libraries wrong.
 *
 *   MEDDLE_FABRIC  what happens to replies on both sides
 *   MEDDLE_OURS    what goes wrong on our libraries alone
 *   MEDDLE_CLOCK   a file that grows by a byte with each program that receives a MAD
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <endian.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/umad.h>

enum { PERFORMANCE = 4, DATA = 64 };
enum { NODE_DESCRIPTION = 0x10, PORT_COUNTERS = 0x12, PORT_INFO = 0x15, SM_INFO = 0x20 };

static bool is_set(const char *variable, const char *word)
{
	return getenv(variable) && strstr(getenv(variable), word);
}

static bool fabric(const char *word) { return is_set("MEDDLE_FABRIC", word); }

static bool ours(const char *word)
{
	return is_set("MEDDLE_OURS", word) && dlsym(RTLD_DEFAULT, "mad_last_error");
}

static unsigned run_number(void)
{
	static unsigned number;

	if (!number) {
		int fd = open(getenv("MEDDLE_CLOCK"), O_WRONLY | O_CREAT | O_APPEND, 0600);

		if (write(fd, ".", 1) != 1)
			abort();
		number = lseek(fd, 0, SEEK_CUR);
		close(fd);
	}
	return number;
}

static void put32(uint8_t *place, uint32_t value)
{
	value = htobe32(value);
	memcpy(place, &value, sizeof(value));
}

static void meddle_with_counters(uint8_t *data)
{
	uint8_t *symbol_errors = data + 4, *xmit_data = data + 24;

	if (fabric("rising")) {
		put32(xmit_data, 1000 * run_number());
		symbol_errors[1] = run_number();
	}
	if (fabric("reset"))
		put32(xmit_data, 1000 * (run_number() % 3));
	if (ours("errors"))
		symbol_errors[0] ^= 1;
	if (ours("traffic"))
		xmit_data[0] ^= 1;
}

static void meddle_with_smp(uint8_t *data, int attribute)
{
	if (attribute == NODE_DESCRIPTION) {
		/* The fifth run is the system's first of nodedesc. */
		if (fabric("renamed") && run_number() > 5)
			data[0] = 'X';
		if (fabric("restless"))
			data[0] = 'A' + run_number() % 26;
		if (ours("names"))
			data[1] = '#';
		if (ours("erratic"))
			data[1] = 'A' + run_number() % 26;
		if (ours("crash"))
			raise(SIGSEGV);
		while (ours("hang"))
			pause();
	}
	/* Keys that no request has carried. */
	if (attribute == PORT_INFO && fabric("keys"))
		memcpy(data, "PORT-KEY", 8);
	if (attribute == SM_INFO && fabric("keys"))
		memcpy(data + 8, "SM-KEY!!", 8);
	if (attribute == PORT_INFO && ours("ports"))
		data[31] ^= 3;
	if (attribute == SM_INFO && ours("manager"))
		data[0] ^= 1;
}

int umad_recv(int port, void *umad, int *length, int timeout)
{
	int (*real)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	int agent = real(port, umad, length, timeout);
	uint8_t *mad = umad_get_mad(umad);

	if (agent < 0 || umad_status(umad))
		return agent;
	int class = mad[1], attribute = mad[16] << 8 | mad[17];

	run_number();
	if (class == PERFORMANCE && attribute == PORT_COUNTERS)
		meddle_with_counters(mad + DATA);
	else if ((class & 0x7f) == 1)
		meddle_with_smp(mad + DATA, attribute);
	else if (class == 3 && ours("records"))
		mad[56 + 1] ^= 1, mad[56 + 41] ^= 1;
	return agent;
}
