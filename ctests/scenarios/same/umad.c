/* libibumad: what it finds on each host, and the device calls. */
#include "scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

/* On `down` the reference's default is whichever port the file system lists first, cabled or not. */
#define ALL_HOSTS "down " HOSTS_WITH_ONE_DEFAULT
#define HOSTS_WITH_ONE_DEFAULT "single mlx5 mlx4 switch disabled roce no_smi planes forty gaps names " \
	"missing no_umad old_abi empty bare"
#define OPEN(call) show_open(#call, call)
#define EACH_CA(node) \
	for (struct umad_device_node *node = keep(umad_get_ca_device_list()); node; node = node->next)

static void show_ca(const char *name)
{
	umad_ca_t ca = { 0 };
	__be64 guids[UMAD_CA_MAX_PORTS] = { 1, 1, 1, 1 };

	printf("CA %s\n", name ?: "by default");
	SHOW(umad_get_ca_portguids(name, guids, UMAD_CA_MAX_PORTS));
	show_bytes("guids", guids, sizeof(guids));
	if (SHOW(umad_get_ca(name, &ca)) < 0)
		return;
	printf("%s type=%u ports=%d fw=%s model=%s hw=%s guid=%lx system=%lx\n", ca.ca_name, ca.node_type,
	       ca.numports, ca.fw_ver, ca.ca_type, ca.hw_ver, be64toh(ca.node_guid), be64toh(ca.system_guid));
	EACH(port, ca.ports)
		*port ? show_port(*port) : (void)puts("no port");
	SHOW(umad_release_ca(&ca));
	SHOW(all_bytes(ca.ports, 0, sizeof(ca.ports)));
}

static void show_choice(const char *name, int number)
{
	umad_port_t port = { 0 };
	char path[64] = "untouched";

	printf("CA %s port %d\n", name ?: "by default", number);
	if (SHOW(umad_get_port(name, number, &port)) == 0) {
		show_port(&port);
		SHOW(umad_release_port(&port));
		SHOW(!port.pkeys && !port.pkeys_size);
	}
	SHOW(umad_get_issm_path(name, number, path, sizeof(path)));
	puts(path);
	OPEN(umad_open_port(name, number));
}

SAME(ca_names, ALL_HOSTS)
{
	int limits[] = { UMAD_MAX_DEVICES, 32, 3, 1 };
	char names[UMAD_MAX_DEVICES + 1][UMAD_CA_NAME_LEN];

	SHOW(umad_init());
	EACH(max, limits) {
		memset(names, FILL, sizeof(names));
		for (int i = 0, n = SHOW(umad_get_cas_names(names, *max)); i < n; i++)
			puts(names[i]);
		SHOW(all_bytes(names[*max], FILL, UMAD_CA_NAME_LEN));
	}
	SHOW(umad_done());
}

SAME(ca_list, "mlx5 roce forty names empty bare")
{
	struct umad_device_node *head;
	int size = 0;

	errno = EBUSY;
	if (!(head = umad_get_ca_device_list()))
		printf("no list, errno %d\n", errno);
	for (struct umad_device_node *node = head; node; node = node->next, size++)
		puts(node->ca_name);
	SHOW(umad_sort_ca_device_list(&head, size + 2));
	SHOW(umad_sort_ca_device_list(&head, 2));
	SHOW(umad_sort_ca_device_list(&head, size));
	SHOW(umad_sort_ca_device_list(&head, 0));
	for (struct umad_device_node *node = head; node; node = node->next)
		puts(node->ca_name);
	umad_free_ca_device_list(head);
}

SAME(each_ca, HOSTS_WITH_ONE_DEFAULT)
{
	EACH_CA(node)
		show_ca(node->ca_name);
	show_ca("absent0");
	show_ca(NULL);
}

SAME(default_port, HOSTS_WITH_ONE_DEFAULT)
{
	for (int number = 0; number <= 3; number++)
		show_choice(NULL, number);
}

SAME(named_port, ALL_HOSTS)
{
	EACH_CA(node)
		for (int number = 0; number <= 3; number++)
			show_choice(node->ca_name, number);
	show_choice("absent0", 0);
	show_choice("absent0", 1);
}

SAME(small_out_arrays, "mlx4")
{
	__be64 *guids = fenced(2 * sizeof(*guids));
	char *path = fenced(12);

	SHOW(umad_get_ca_portguids("mlx4_0", guids, 2));
	SHOW(umad_get_ca_portguids("mlx4_0", NULL, 0));
	SHOW(umad_get_issm_path("mlx4_0", 2, path, 12));
	puts(path);
}

SAME(host_changes_between_calls, "live")
{
	show_choice(NULL, 0);
	sysfs_write("infiniband/mlx5_0/ports/1/lid", "0x2a");
	sysfs_write("infiniband/mlx5_0/ports/1/pkeys/1", "0x8123");
	show_choice(NULL, 0);
	sysfs_write("infiniband/mlx5_0/ports/1/state", "1: DOWN");
	sysfs_write("infiniband/mlx5_1/ports/1/state", "4: ACTIVE");
	show_choice(NULL, 0);
	sysfs_rename("infiniband/mlx5_1", "infiniband/ibp12s0");
	sysfs_write("infiniband_mad/umad1/ibdev", "ibp12s0");
	show_choice(NULL, 0);
	show_choice("mlx5_1", 1);
}

SAME(open_refused, "single")
{
	script("open_errno=13");
	SHOW_ERRNO(umad_open_port("mlx5_0", 1));
	script("open_errno=0");
	OPEN(umad_open_port("mlx5_0", 1));
}

static void show_layout(void)
{
	uint8_t *umad = filled(128);
	ib_mad_addr_t grh = { .hop_limit = 9, .traffic_class = 3, .flow_label = 0x12345, .gid = { 0xfe, 0x80, [15] = 7 } };

	SHOW(umad_size());
	SHOW((uint8_t *)umad_get_mad(umad) - umad);
	SHOW((uint8_t *)umad_get_mad_addr(umad) - umad);
	SHOW(umad_set_pkey(umad, 5));
	SHOW(umad_get_pkey(umad));
	SHOW(umad_set_addr(umad, 0x1234, 0x56789a, 7, IB_DEFAULT_QP1_QKEY));
	SHOW(umad_set_grh(umad, &grh));
	show_bytes("umad", umad, 72);
	SHOW(umad_set_addr_net(umad, htobe16(0x4321), htobe32(1), 2, htobe32(0xabcd)));
	SHOW(umad_set_grh(umad, NULL));
	show_bytes("umad", umad, 72);
	SHOW(umad_status(umad));
	umad_dump(umad);
	umad_addr_dump(umad_get_mad_addr(umad));
}

static int fd;

static int open_agent(int class)
{
	fd = umad_open_port("mlx5_0", 1);
	return SHOW(umad_register(fd, class, class == IB_SA_CLASS ? 2 : 1, class == IB_SA_CLASS, NULL));
}

static int ask(int agent, int lid, uint64_t tid, int timeout, int retries)
{
	void *umad = umad_request(lid, IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, IB_GSI_PORT_COUNTERS, tid);

	return SHOW_ERRNO(umad_send(fd, agent, umad, IB_MAD_SIZE, timeout, retries));
}

static void receive(int length, int timeout)
{
	void *umad = fenced(umad_size() + length);

	if (SHOW_ERRNO(umad_recv(fd, umad, &length, timeout)) >= 0) {
		SHOW(umad_status(umad));
		show_bytes("received", umad, umad_size() + SHOW(length));
	} else if (errno == ENOSPC) {
		SHOW(length);
		show_bytes("first segment", umad, umad_size() + IB_MAD_SIZE);
	}
}

SAME(size_before_and_after_open, "single")
{
	show_layout();
	fd = umad_open_port(NULL, 0);
	show_layout();
	SHOW(umad_close_port(fd));
	show_layout();
}

SAME(kernel_without_pkey_header, "single")
{
	script("no_pkey=1 no_register2=1");
	ask(open_agent(IB_PERFORMANCE_CLASS), 5, 1, 100, 0);
	receive(IB_MAD_SIZE, 100);
	show_layout();
	SHOW(smp_ok(open_port(0, 0), 5, 1));
}

SAME(register_agents, "single no_smi")
{
	long methods[16 / sizeof(long)] = { 1 << IB_MAD_METHOD_GET | 1 << IB_MAD_METHOD_TRAP };
	uint8_t oui[] = { 0x00, 0x02, 0xc9 }, no_oui[3] = { 0 };

	open_agent(IB_PERFORMANCE_CLASS);
	SHOW_ERRNO(umad_register(fd, IB_SMI_CLASS, 1, 0, NULL));
	SHOW_ERRNO(umad_register(fd, IB_SMI_DIRECT_CLASS, 1, 0, methods));
	SHOW_ERRNO(umad_register(fd, IB_SA_CLASS, 2, 1, methods));
	SHOW_ERRNO(umad_register(fd, IB_SA_CLASS, 2, 1, methods));
	SHOW_ERRNO(umad_register(fd, IB_PERFORMANCE_CLASS, 1, 1, NULL));
	SHOW_ERRNO(umad_register(fd, VENDOR2, 1, 0, NULL));
	SHOW_ERRNO(umad_register(fd, 0x60, 1, 0, NULL));
	SHOW_ERRNO(umad_register_oui(fd, VENDOR2, 1, oui, methods));
	SHOW_ERRNO(umad_register_oui(fd, VENDOR2, 0, no_oui, NULL));
	SHOW(umad_register_oui(fd, VENDOR1, 0, oui, NULL));
	SHOW_ERRNO(umad_unregister(fd, 1));
	SHOW_ERRNO(umad_unregister(fd, 1));
	SHOW_ERRNO(umad_unregister(fd, -1));
	for (int i = 0; i < UMAD_CA_MAX_AGENTS; i++)
		SHOW_ERRNO(umad_register(fd, IB_CM_CLASS, 2, 0, NULL));
	SHOW_ERRNO(umad_register(-1, IB_CM_CLASS, 2, 0, NULL));
}

static void register2(void)
{
	struct umad_reg_attr wishes[] = {
		{ IB_SA_CLASS, 2, UMAD_USER_RMPP, { 0x42, 1 }, 0, 1 }, { IB_SMI_DIRECT_CLASS, 1, .flags = 0 },
		{ VENDOR2, 1, .method_mask = { 6 }, .oui = 0x0002c9 }, { VENDOR2, 1, .oui = 0 },
		{ VENDOR2, 1, .oui = 0x010002c9 }, { IB_PERFORMANCE_CLASS, 1, .flags = 0x80 },
		{ 0x60, 1, .flags = 0 } };
	uint32_t agent = 99;

	fd = umad_open_port(NULL, 0);
	EACH(wish, wishes) {
		SHOW(umad_register2(fd, wish, &agent));
		printf("agent %u flags %x\n", agent, wish->flags);
	}
	SHOW(umad_register2(fd, NULL, &agent));
	SHOW(umad_register2(fd, wishes, NULL));
}

SAME(register2, "single")
{
	register2();
}

SAME(register2_on_an_old_kernel, "single")
{
	script("no_register2=1");
	register2();
}

SAME(send_poll_receive, "single")
{
	int agent = open_agent(IB_PERFORMANCE_CLASS), length = IB_MAD_SIZE;
	void *umad = umad_request(5, IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, 1, 1);

	script("show_tid=1");
	SHOW(umad_poll(fd, 0));
	SHOW(umad_poll(fd, 5));
	receive(IB_MAD_SIZE, 0);
	receive(IB_MAD_SIZE, 5);
	ask(agent, 5, 0xaabbccdd00000001, 100, 2);
	SHOW(umad_poll(fd, -1));
	receive(100, 0);
	receive(1000, 0);
	ask(agent, 6, 2, 0, 0);
	receive(IB_MAD_SIZE, 5);
	SHOW_ERRNO(umad_send(fd, agent, umad, 100, 70, 4));
	show_bytes("header after the send", umad, umad_size());
	receive(IB_MAD_SIZE, -1);
	ask(7, 5, 3, 100, 0);
	ask(-1, 5, 3, 100, 0);
	SHOW_ERRNO(umad_send(fd, agent, umad, 10, 100, 0));
	SHOW_ERRNO(umad_recv(fd, NULL, &length, 0));
	SHOW_ERRNO(umad_recv(fd, umad, NULL, 0));
	SHOW(umad_close_port(fd));
	ask(agent, 5, 3, 100, 0);
}

SAME(request_times_out, "single")
{
	int agent = open_agent(IB_PERFORMANCE_CLASS);

	script("dead=9");
	ask(agent, 9, 1, 10, 1);
	receive(IB_MAD_SIZE, -1);
	script("drop=2");
	ask(agent, 5, 2, 10, 2);
	receive(IB_MAD_SIZE, -1);
	ask(agent, 9, 3, 5000, 0);
	ask(agent, 9, 3, 5000, 0);
}

SAME(replies_out_of_order, "single")
{
	int agent = open_agent(IB_PERFORMANCE_CLASS);

	script("late=1 late_ms=400 duplicate=1");
	for (int i = 1; i <= 3; i++)
		ask(agent, i, i, 5000, 0);
	for (int i = 0; i < 4; i++)
		receive(IB_MAD_SIZE, 5000);
}

SAME(large_rmpp_reply, "single")
{
	int agent = open_agent(IB_SA_CLASS), sizes[] = { 0, 1, 4, 500 };
	uint8_t *umad = umad_request(1, IB_SA_CLASS, IB_MAD_METHOD_GET_TABLE, IB_SA_ATTR_NODERECORD, 1);
	char setting[32];

	EACH(records, sizes) {
		sprintf(setting, "records=%d", *records);
		script(setting);
		SHOW(umad_send(fd, agent, umad, IB_MAD_SIZE, 100, 0));
		receive(IB_MAD_SIZE, 100);
		receive(IB_SA_DATA_OFFS + 64 * *records + 200, 0);
	}
	((uint8_t *)umad_get_mad(umad))[26] = IB_RMPP_FLAG_ACTIVE;
	SHOW(umad_send(fd, agent, umad, 2000, 0, 0));
}

SAME(signal_interrupts_umad_calls, "single")
{
	open_agent(IB_PERFORMANCE_CLASS);
	signal_every(5000);
	SHOW_ERRNO(umad_poll(fd, 3000));
	receive(IB_MAD_SIZE, 3000);
}

SAME(own_event_loop, "single")
{
	int agent = open_agent(IB_PERFORMANCE_CLASS), epoll = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };

	SHOW(umad_get_fd(fd) == fd);
	SHOW(fcntl(fd, F_GETFL) & O_NONBLOCK);
	script("latency=2000");
	ask(agent, 5, 1, 1000, 0);
	SHOW(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 2000));
	receive(IB_MAD_SIZE, 0);
	epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
	ask(agent, 6, 2, 1000, 0);
	SHOW(epoll_wait(epoll, &event, 1, 2000));
	receive(IB_MAD_SIZE, 0);
	SHOW(epoll_wait(epoll, &event, 1, 0));
}

SAME(umad_device_removed, "single")
{
	int agent = open_agent(IB_PERFORMANCE_CLASS);

	script("unplug=-1");
	ask(agent, 5, 1, 100, 0);
	SHOW(umad_poll(fd, 100));
	receive(IB_MAD_SIZE, 100);
	SHOW_ERRNO(umad_register(fd, IB_SMI_CLASS, 1, 0, NULL));
	SHOW(umad_close_port(fd));
	SHOW_ERRNO(umad_open_port("mlx5_0", 1));
}

SAME(umad_debug_output, "single")
{
	int agent = open_agent(IB_PERFORMANCE_CLASS);

	SHOW(umad_debug(-1));
	SHOW(umad_debug(2));
	SHOW(umad_debug(-1));
	ask(agent, 5, 1, 100, 0);
	SHOW(umad_poll(fd, 100));
	receive(IB_MAD_SIZE, 100);
	SHOW(umad_unregister(fd, agent));
	SHOW(umad_close_port(fd));
	SHOW(umad_debug(0));
}
