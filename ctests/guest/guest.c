#include "guest.h"

static const char *topic;
char *device = "rxe0";
long all_methods[2] = { -1, -1 };

void say(const char *format, ...)
{
	char text[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	int note = text[0] == '#';
	dprintf(1, "%s%s: %s\n", note ? "# " : "", topic, text + 2 * note);
}

const char *error_name(void)
{
	return errno ? strerrorname_np(errno) : "no errno";
}

int show(const char *what, int result)
{
	say("%s = %d%s%s", what, result, result < 0 ? " " : "", result < 0 ? error_name() : "");
	return result;
}

long now_ms(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

uint32_t digest(const uint8_t *bytes, int count)
{
	uint32_t hash = 2166136261u;
	while (count-- > 0)
		hash = (hash ^ *bytes++) * 16777619u;
	return hash;
}

uint8_t *mad_of(packet *p) { return umad_get_mad(p); }
uint64_t tid_of(packet *p) { return be64toh(*(uint64_t *)(mad_of(p) + 8)); }

ib_portid_t self(void)
{
	ib_portid_t id = { .lid = 1, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY, .grh_present = 1 };
	inet_pton(AF_INET6, strcmp(device, "rxe0") ? "fe80::ff:fe00:11" : "fe80::ff:fe00:10", id.gid);
	return id;
}

packet *request(packet *p, int class, int method, uint64_t tid)
{
	ib_mad_addr_t route = { .hop_limit = 64 };
	memcpy(route.gid, self().gid, 16);
	memset(p, 0, umad_size() + MAD);
	umad_set_addr(p, 1, 1, 0, IB_DEFAULT_QP1_QKEY);
	umad_set_grh(p, &route);
	memcpy(mad_of(p), (uint8_t[]){ 1, class, class == SA ? 2 : 1, method }, 4);
	*(uint64_t *)(mad_of(p) + 8) = htobe64(tid);
	for (int i = 64; i < MAD; i++)
		mad_of(p)[i] = i;
	return p;
}

int take(int fd, packet *p, int timeout)
{
	return umad_recv(fd, p, &(int){ MAD }, timeout);
}

int answer(int fd, packet *p, int length)
{
	mad_of(p)[3] |= RESPONSE;
	return umad_send(fd, p->head.agent_id, p, length, 0, 0);
}

int drain(int fd)
{
	packet p;
	int count = 0;
	while (take(fd, &p, QUIET_MS) >= 0)
		count++;
	return count;
}

void describe(const char *what, packet *p, int length)
{
	ib_mad_addr_t *from = umad_get_mad_addr(p);
	uint8_t *mad = mad_of(p);
	char gid[INET6_ADDRSTRLEN];
	say("%s: status %d length %d class %#x method %#x MAD status %#x digest %08x", what,
	    umad_status(p), length, mad[1], mad[3], mad[4] << 8 | mad[5],
	    digest(mad, 8) ^ digest(mad + 16, length - 16));
	say("%s: agent %u header length %u qp %u qkey %#x lid %u pkey %d grh %d gid %s", what,
	    p->head.agent_id, p->head.length, ntohl(from->qpn), ntohl(from->qkey), ntohs(from->lid),
	    umad_get_pkey(p), from->grh_present, inet_ntop(AF_INET6, from->gid, gid, sizeof gid));
}

int endpoint(int class, long *methods)
{
	int fd = umad_open_port(device, 1);
	if (umad_register(fd, class, class == SA ? 2 : 1, class == SA, methods) != 0)
		say("cannot register class %#x", class);
	return fd;
}

uint32_t serve_table(int server)
{
	packet p;
	take(server, &p, LONG_MS);
	memcpy(mad_of(&p) + 24, (uint8_t[]){ 1, IB_RMPP_TYPE_DATA, IB_RMPP_FLAG_ACTIVE }, 3);
	mad_of(&p)[45] = RECORD / 8; /* AttributeOffset */
	for (int i = 0; i < TABLE; i++)
		mad_of(&p)[SA_HEADER + i] = i % 251;
	SHOW("send table", answer(server, &p, SA_HEADER + TABLE));
	return digest(mad_of(&p) + SA_HEADER, TABLE);
}

void *serve_one_table(void *server)
{
	serve_table(*(int *)server);
	return NULL;
}

struct ibmad_port *open_for_all_classes(char *name)
{
	return mad_rpc_open_port(name, 1, (int[]){ IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, PERF, SA }, 4);
}

unsigned int swap_cable_value(const char *name, unsigned int next)
{
	unsigned int value;
	char path[100];
	FILE *file;

	snprintf(path, sizeof path, "/sys/module/fake_adapter/parameters/%s", name);
	if (!(file = fopen(path, "r+")) || fscanf(file, "%u", &value) != 1)
		abort();
	rewind(file);
	fprintf(file, "%u", next);
	fclose(file);
	return value;
}

void run_topics(const struct topic *topics, size_t count)
{
	Dl_info library;
	topic = "library";
	for (char **name = (char *[]){ "umad_send", "mad_rpc", NULL }; *name; name++)
		if (dladdr(dlsym(RTLD_DEFAULT, *name), &library))
			say("# %s", library.dli_fname);
	/* One process each: no state carries over, and a crash or a hang costs one topic. */
	for (size_t i = 0; i < count; i++) {
		int status;
		topic = topics[i].name;
		if (!fork()) {
			alarm(10);
			topics[i].run();
			_exit(0);
		}
		wait(&status);
		say("wait status %#x", status);
	}
}
