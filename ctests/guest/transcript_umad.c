/* The topics of the transcript that need libibumad alone. */
#include "transcript.h"

static void receive(const char *what, int fd, packet *p, int room)
{
	errno = 0;
	int result = umad_recv(fd, p, &room, LONG_MS);
	if (result < 0)
		show(what, result);
	else
		describe(what, p, room);
}

static void show_port(const char *what, umad_port_t *p)
{
	say("%s: %s/%d %s state %u phys %u rate %u lid %u lmc %u sm %u/%u cap %#x", what, p->ca_name,
	    p->portnum, p->link_layer, p->state, p->phys_state, p->rate, p->base_lid, p->lmc,
	    p->sm_lid, p->sm_sl, ntohl(p->capmask));
	say("%s: gid %016" PRIx64 ":%016" PRIx64 " pkeys %u first %#x", what, be64toh(p->gid_prefix),
	    be64toh(p->port_guid), p->pkeys_size, p->pkeys[0]);
}

void sysfs(void)
{
	char names[4][UMAD_CA_NAME_LEN], path[64] = "";
	int count = SHOW("umad_get_cas_names", umad_get_cas_names(names, 4));
	for (int i = 0; i < count; i++) {
		umad_ca_t ca;
		if (SHOW(names[i], umad_get_ca(names[i], &ca)) < 0)
			continue;
		say("%s: type %u ports %d fw '%s' model '%s' hw '%s' guids %016" PRIx64 " %016" PRIx64,
		    ca.ca_name, ca.node_type, ca.numports, ca.fw_ver, ca.ca_type, ca.hw_ver,
		    be64toh(ca.node_guid), be64toh(ca.system_guid));
		show_port(ca.ca_name, ca.ports[1]);
		umad_release_ca(&ca);
	}
	struct umad_device_node *list = umad_get_ca_device_list();
	umad_sort_ca_device_list(&list, 0);
	for (struct umad_device_node *node = list; node; node = node->next)
		say("listed %s", node->ca_name);
	umad_free_ca_device_list(list);

	umad_port_t port;
	if (!SHOW("first port of rxe1", umad_get_port("rxe1", 0, &port)))
		show_port("first port of rxe1", &port);
	say("missing port = %d", umad_get_port("rxe0", 2, &port));
	say("missing CA = %d", umad_get_ca("absent", &(umad_ca_t){ 0 }));
	__be64 guids[4] = { 0 };
	count = umad_get_ca_portguids("rxe1", guids, 4);
	say("port GUIDs %d: %" PRIx64 " %" PRIx64, count, be64toh(guids[0]), be64toh(guids[1]));
	count = umad_get_issm_path("rxe1", 1, path, sizeof path);
	say("issm path %d '%s'", count, path);
}

void try_open(const char *name, int port)
{
	char link[32], path[64] = "";
	int fd = umad_open_port(name, port);
	if (fd < 0)
		return say("%s/%d = %d", name ?: "any", port, fd);
	sprintf(link, "/proc/self/fd/%d", umad_get_fd(fd));
	if (readlink(link, path, sizeof path - 1) < 0)
		strcpy(path, "no descriptor");
	if (!name) /* the choice between equal CAs follows directory order */
		path[strlen(path) - 1] = 'N';
	int nonblocking = !!(fcntl(umad_get_fd(fd), F_GETFL) & O_NONBLOCK);
	int closed = umad_close_port(fd);
	say("%s/%d is %s, non-blocking %d, close %d, gone %d", name ?: "any", port, path, nonblocking,
	    closed, access(link, F_OK) < 0);
}

void opening(void)
{
	packet p;
	SHOW("umad_init", umad_init());
	say("before: umad_size %zu, MAD at %td", umad_size(), mad_of(&p) - p.bytes);
	try_open("absent", 1);
	try_open("rxe0", 2);
	say("after failures: umad_size %zu, MAD at %td", umad_size(), mad_of(&p) - p.bytes);
	try_open("rxe0", 1);
	say("after: umad_size %zu, MAD at %td", umad_size(), mad_of(&p) - p.bytes);
	try_open("rxe1", 0);
	try_open(NULL, 0);
	try_open(NULL, 1);
	SHOW("umad_done", umad_done());
}

static void try_register2(const char *what, int fd, struct umad_reg_attr attr)
{
	uint32_t id = 99;
	int result = umad_register2(fd, &attr, &id);
	say("register2 %s = %d, agent %u, flags %#x", what, result, id, attr.flags);
}

void agents(void)
{
	int fd = umad_open_port(device, 1), other = umad_open_port(device, 1), count = 0;
	uint8_t oui[3] = { 0x00, 0x14, 0x05 }, second[3] = { 0x00, 0x02, 0xc9 }, zero[3] = { 0 };
	SHOW("client", umad_register(fd, PERF, 1, 0, NULL));
	SHOW("server", umad_register(fd, PERF, 1, 0, all_methods));
	SHOW("same methods on another descriptor", umad_register(other, PERF, 1, 0, all_methods));
	SHOW("same methods in another version", umad_register(other, PERF, 2, 0, all_methods));
	SHOW("SMI without QP0", umad_register(fd, IB_SMI_CLASS, 1, 0, NULL));
	SHOW("directed SMI without QP0", umad_register(fd, IB_SMI_DIRECT_CLASS, 1, 0, NULL));
	SHOW("class 0x50", umad_register(fd, 0x50, 1, 0, NULL));
	SHOW("RMPP on a plain class", umad_register(fd, PERF, 1, 1, NULL));
	SHOW("RMPP version 2", umad_register(fd, SA, 2, 2, NULL));
	SHOW("OUI", umad_register_oui(fd, VENDOR2, 0, oui, all_methods));
	SHOW("default OUI is that one", umad_register(fd, VENDOR2, 1, 0, all_methods));
	SHOW("second OUI", umad_register_oui(fd, VENDOR2, 0, second, all_methods));
	SHOW("zero OUI", umad_register_oui(fd, VENDOR2, 0, zero, NULL));
	say("OUI on a plain class = %d", umad_register_oui(fd, PERF, 0, oui, NULL));
	try_register2("plain", fd, (struct umad_reg_attr){ PERF, 1, .flags = 0 });
	try_register2("user RMPP", fd, (struct umad_reg_attr){ SA, 2, UMAD_USER_RMPP, .rmpp_version = 1 });
	try_register2("bad flags", fd, (struct umad_reg_attr){ SA, 2, .flags = 0x80000002 });
	try_register2("taken OUI", fd, (struct umad_reg_attr){ VENDOR2, 1, 0, { 1 << GET }, .oui = 0x0002c9 });
	try_register2("free OUI", fd, (struct umad_reg_attr){ VENDOR2, 1, 0, { 1 << GET }, .oui = 0xc90200 });
	try_register2("wide OUI", fd, (struct umad_reg_attr){ VENDOR2, 1, .oui = 0x1001405 });
	try_register2("SMI", fd, (struct umad_reg_attr){ IB_SMI_CLASS, 1, .flags = 0 });
	SHOW("unregister", umad_unregister(fd, 1));
	SHOW("unregister again", umad_unregister(fd, 1));
	SHOW("unregister 32", umad_unregister(fd, 32));
	SHOW("lowest id is reused", umad_register(fd, PERF, 1, 0, all_methods));
	umad_close_port(fd);
	SHOW("close frees the methods", umad_register(other, PERF, 1, 0, all_methods));
	fd = umad_open_port(device, 1);
	while (count < 100 && umad_register(fd, PERF, 1, 0, NULL) >= 0)
		count++;
	say("%d per descriptor, then %s", count, error_name());
}

void exchange(void)
{
	int client = endpoint(PERF, NULL), server = endpoint(PERF, all_methods);
	packet p, q;
	SHOW("empty, no wait", take(client, &p, 0));
	SHOW("empty, short wait", take(client, &p, 10));
	say("empty poll = %d", umad_poll(client, 10));
	SHOW("send", umad_send(client, 0, request(&p, PERF, GET, 0xffffffff12345678), MAD, LONG_MS, 0));
	SHOW("poll", umad_poll(server, LONG_MS));
	SHOW("room for 255", umad_recv(server, &q, &(int){ MAD - 1 }, 0));
	receive("request", server, &q, MAD);
	say("TID low half %08x, top byte %#x, caller's copy %" PRIx64, (uint32_t)tid_of(&q),
	    (unsigned)(tid_of(&q) >> 56), tid_of(&p));
	mad_of(&q)[100] ^= 0xff;
	SHOW("answer", answer(server, &q, MAD));
	receive("response", client, &p, MAD);
	say("same TID %d", tid_of(&p) == tid_of(&q));
	answer(server, &q, MAD);
	say("second response delivered %d times", drain(client));

	SHOW("send 100 bytes", umad_send(client, 0, request(&p, PERF, SEND, 1), 100, 0, 0));
	receive("padded", server, &q, MAD);
	SHOW("send 24 bytes", umad_send(client, 0, &p, 24, 0, 0));
	SHOW("send 257 bytes", umad_send(client, 0, &p, MAD + 1, 0, 0));
	SHOW("unregistered agent", umad_send(client, 5, &p, MAD, 0, 0));
	SHOW("agent 32", umad_send(client, 32, &p, MAD, 0, 0));
	umad_set_grh(&p, NULL);
	SHOW("no GRH on RoCE", umad_send(client, 0, &p, MAD, 0, 0));

	umad_close_port(server);
	umad_send(client, 0, request(&p, PERF, GET, 2), MAD, LONG_MS, 0);
	receive("no server", client, &p, MAD);
}

void timeouts(void)
{
	int client = endpoint(PERF, NULL), server = endpoint(PERF, all_methods);
	packet p, q;
	long start = now_ms();
	umad_send(client, 0, request(&p, PERF, GET, 0xffffffff00000007), MAD, 100, 2);
	receive("expired", client, &q, MAD);
	long waited = now_ms() - start;
	say("# 100 ms with 2 retries took %ld ms", waited);
	say("after three periods %d", waited >= 290 && waited < 400);
	say("TID low half %#x, top byte %#x", (uint32_t)tid_of(&q), (unsigned)(tid_of(&q) >> 56));
	take(server, &p, 0);
	say("server saw %d copies, same TID %d", 1 + drain(server), tid_of(&p) == tid_of(&q));
	answer(server, &p, MAD);
	say("late response delivered %d times", drain(client));

	umad_send(client, 0, request(&p, PERF, GET, 8), MAD, 100, 2);
	take(server, &q, LONG_MS);
	take(server, &q, LONG_MS);
	answer(server, &q, MAD);
	receive("retry answered", client, &p, MAD);

	umad_send(client, 0, request(&p, PERF, GET, 9), MAD, 0, 0);
	take(server, &q, LONG_MS);
	answer(server, &q, MAD);
	say("response to timeout 0 delivered %d times", drain(client));

	umad_send(client, 0, request(&p, PERF, GET, 10), MAD, QUIET_MS / 2, 0);
	umad_unregister(client, 0);
	say("unregistered request came back %d times", drain(client));
}

void rmpp(void)
{
	int client = endpoint(SA, NULL), server = endpoint(SA, all_methods), length = MAD;
	packet p;
	umad_send(client, 0, request(&p, SA, GET_TABLE, 1), MAD, LONG_MS, 0);
	uint32_t sent = serve_table(server);
	SHOW("small buffer", umad_recv(client, &p, &length, LONG_MS));
	say("needs %d, first segment holds %#x", length, mad_of(&p)[SA_HEADER + 199]);
	SHOW("one byte short", umad_recv(client, &p, &(int){ length - 1 }, 0));
	receive("table", client, &p, SA_HEADER + TABLE);
	say("intact %d, left over %d", digest(mad_of(&p) + SA_HEADER, TABLE) == sent, drain(client));

	client = umad_open_port(device, 1);
	try_register2("user RMPP", client, (struct umad_reg_attr){ SA, 2, UMAD_USER_RMPP, .rmpp_version = 1 });
	umad_send(client, 0, request(&p, SA, GET_TABLE, 2), MAD, LONG_MS, 0);
	serve_table(server);
	receive("bare segment", client, &p, SA_HEADER + TABLE);
}

void outstanding(void)
{
	enum { COUNT = 2048 };
	int client = endpoint(PERF, NULL), server = endpoint(PERF, all_methods);
	int sent = 0, arrived = 0, matched = 0;
	static packet held[COUNT], p;
	/* The server keeps pace, so the wire is never the limit; it answers last first. */
	for (int i = 0; i < COUNT && arrived == i; i++) {
		sent += !umad_send(client, 0, request(&p, PERF, GET, i), MAD, 60000, 0);
		arrived += take(server, &held[i], LONG_MS) >= 0;
	}
	say("%d sent, %d arrived", sent, arrived);
	SHOW("TID in flight", umad_send(client, 0, request(&p, PERF, GET, 5), MAD, LONG_MS, 0));
	SHOW("TID in flight, other high half",
	     umad_send(client, 0, request(&p, PERF, SET, 1ull << 40 | 5), MAD, LONG_MS, 0));
	SHOW("TID in flight, other class", umad_send(client, 0, request(&p, VENDOR1, SEND, 5), MAD, 0, 0));
	int second = umad_register(client, PERF, 1, 0, NULL);
	SHOW("TID in flight, other agent", umad_send(client, second, request(&p, PERF, GET, 5), MAD, 0, 0));
	drain(server);
	for (int i = arrived; i--;)
		answer(server, &held[i], MAD);
	for (int i = arrived; i-- && take(client, &p, LONG_MS) >= 0;)
		matched += !umad_status(&p) && (uint32_t)tid_of(&p) == (uint32_t)i;
	say("%d responses queued and read in the order answered", matched);
	SHOW("TID free again", umad_send(client, 0, request(&p, PERF, GET, 5), MAD, 0, 0));
}
