/* Odd devices beside an InfiniBand adapter, and a process that has run out of descriptors. */
#include "scenario.h"

#include <fcntl.h>
#include <sys/resource.h>

static void set(const char *ca, const char *file, const char *text)
{
	char path[96];

	snprintf(path, sizeof(path), "infiniband/%s/ports/1/%s", ca, file);
	sysfs_write(path, text);
}

static void set_link(const char *ca, const char *state, const char *physical)
{
	set(ca, "state", state);
	set(ca, "phys_state", physical);
}
#define ACTIVE "4: ACTIVE", "5: LinkUp"
#define CABLED "2: INIT", "5: LinkUp"
#define UNCABLED "1: DOWN", "2: Polling"

static void hide(const char *ca, const char *file)
{
	char from[96], to[96];

	snprintf(from, sizeof(from), "infiniband/%s/ports/1/%s", ca, file);
	snprintf(to, sizeof(to), "infiniband/%s/hidden-%s", ca, file);
	sysfs_rename(from, to);
}

/* The adapter that the folder lists first, or second. */
static const char *listed(int place)
{
	struct umad_device_node *list = keep(umad_get_ca_device_list());

	return place ? list->next->ca_name : list->ca_name;
}

static bool is_default(const char *ca)
{
	umad_port_t port;

	return !umad_get_port(NULL, 0, &port) && !umad_release_port(&port) && !strcmp(port.ca_name, ca);
}

static bool is_default_pair(const char *ca)
{
	struct umad_ca_pair pair;

	return !umad_get_smi_gsi_pair_by_ca_name(NULL, 0, &pair, 0) && !strcmp(pair.gsi_name, ca);
}

static bool names_are(const char *first, const char *second)
{
	char names[4][UMAD_CA_NAME_LEN];

	return umad_get_cas_names(names, LENGTH(names)) == 1 + !!second && !strcmp(names[0], first) &&
	       (!second || !strcmp(names[1], second));
}

BETTER(default_is_cabled, "live", "a cabled port in INIT is the default before an uncabled one, with or without rates")
{
	const char *uncabled = listed(0), *cabled = listed(1);

	set_link(uncabled, UNCABLED);
	set_link(cabled, CABLED);
	EXPECT(is_default(cabled));
	hide(uncabled, "rate");
	EXPECT(is_default(cabled));
	hide(cabled, "rate");
	EXPECT(is_default(cabled));
}

BETTER(default_is_regular, "live", "an adapter that rdma-core hides is the default only if no other is as well cabled")
{
	const char *odd = listed(0), *regular = listed(1);

	hide(odd, "pkeys");
	set_link(odd, ACTIVE);
	set_link(regular, CABLED);
	EXPECT(is_default(regular));
	set_link(regular, UNCABLED);
	EXPECT(is_default(odd));
	set_link(odd, UNCABLED);
	EXPECT(is_default(regular));
}

BETTER(default_pair_is_regular, "live", "an adapter that rdma-core hides comes last among the default pairs and the names")
{
	set_link("mlx5_1", CABLED);
	hide("mlx5_0", "rate");
	EXPECT(is_default_pair("mlx5_1") && names_are("mlx5_1", "mlx5_0"));
	set_link("mlx5_1", UNCABLED);
	EXPECT(is_default_pair("mlx5_0"));
}

BETTER(no_guid_no_default, "live", "a device without a port GUID is no default and no pair, but opens by name")
{
	struct umad_ca_pair pairs[4];
	umad_port_t port;

	set("mlx5_0", "gids/0", "fe80:0000:0000:0000:0000:0000:0000:0000");
	EXPECT(is_default("mlx5_1"));
	hide("mlx5_0", "gids");
	EXPECT(is_default("mlx5_1") && names_are("mlx5_1", NULL));
	EXPECT(umad_get_smi_gsi_pairs(pairs, LENGTH(pairs)) == 1 && !strcmp(pairs[0].gsi_name, "mlx5_1"));
	EXPECT(umad_get_smi_gsi_pair_by_ca_name("mlx5_0", 1, pairs, 0) == -ENODEV);
	EXPECT(umad_open_port("mlx5_0", 0) >= 0);
	set_link("mlx5_1", "1: DOWN", "3: Disabled");
	EXPECT(umad_get_port(NULL, 0, &port) < 0);
}

BETTER(odd_ethernet_alone, "live", "on a host without InfiniBand, umad_get_cas_names lists the odd devices too")
{
	set("mlx5_0", "link_layer", "Ethernet");
	set("mlx5_1", "link_layer", "Ethernet");
	hide("mlx5_0", "gids");
	EXPECT(names_are("mlx5_1", "mlx5_0"));
}

BETTER(mana, "live", "a port with no P_Keys, GID or rate, as Azure's MANA has, is described with zeros and in silence")
{
	const char *absent[] = { "rate", "gids", "pkeys" };
	FILE *log = tmpfile();
	umad_ca_t ca;

	set_link("mlx5_1", "0: NOP", "0: <unknown>");
	EACH(file, absent)
		hide("mlx5_1", *file);
	EXPECT(log && dup2(fileno(log), 2) == 2);
	EXPECT(umad_get_ca("mlx5_1", &ca) == 0);
	const umad_port_t *port = ca.ports[1];
	EXPECT(!port->rate && !port->port_guid && !port->pkeys_size && !port->pkeys[0]);
	EXPECT(lseek(2, 0, SEEK_CUR) == 0);
	umad_release_ca(&ca);
	fclose(log);
}

BETTER(ports_above_nine, "live", "an adapter with a port above 9 is described up to port 9, and gives the GUIDs that fit")
{
	__be64 guids[64], *few = fenced(sizeof(*few));
	umad_port_t port;
	umad_ca_t ca;

	sysfs_rename("infiniband/mlx5_1/ports/1", "infiniband/mlx5_0/ports/12");
	EXPECT(umad_get_ca("mlx5_0", &ca) == 0 && ca.numports == 1);
	EXPECT(umad_get_ca_portguids("mlx5_0", guids, LENGTH(guids)) == 2 && guids[1] == ca.ports[1]->port_guid);
	EXPECT(umad_get_ca_portguids("mlx5_0", few, 1) == 1);
	EXPECT(umad_get_port("mlx5_0", 12, &port) == 0 && port.portnum == 12);
	umad_release_port(&port);
	umad_release_ca(&ca);
}

static void use_up_descriptors(void)
{
	struct rlimit limit;
	int lowest = open("/", O_RDONLY);

	EXPECT(lowest >= 0 && !close(lowest) && !getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = lowest;
	EXPECT(!setrlimit(RLIMIT_NOFILE, &limit));
}

BETTER(out_of_descriptors, "mlx5", "without a free descriptor every call gives EMFILE, and none says that there is no adapter")
{
	const char *asked[] = { NULL, "mlx5_1" };
	char names[4][UMAD_CA_NAME_LEN], path[64];
	struct umad_ca_pair pairs[4];
	struct rlimit before;
	__be64 guids[4];
	umad_port_t port;
	umad_ca_t ca;

	EXPECT(!getrlimit(RLIMIT_NOFILE, &before));
	use_up_descriptors();
	EXPECT_ERRNO(!umad_get_ca_device_list(), EMFILE);
	EXPECT_ERRNO(umad_get_cas_names(names, 4) == -EMFILE, EMFILE);
	EXPECT_ERRNO(umad_get_smi_gsi_pairs(pairs, 4) == -EMFILE, EMFILE);
	EACH(name, asked) {
		EXPECT_ERRNO(umad_get_ca(*name, &ca) == -EMFILE, EMFILE);
		EXPECT_ERRNO(umad_get_ca_portguids(*name, guids, 4) == -EMFILE, EMFILE);
		for (int number = 0; number <= 1; number++) {
			EXPECT_ERRNO(umad_get_port(*name, number, &port) == -EMFILE, EMFILE);
			EXPECT_ERRNO(umad_open_port(*name, number) == -EMFILE, EMFILE);
			EXPECT_ERRNO(umad_get_issm_path(*name, number, path, 64) == -EMFILE, EMFILE);
			EXPECT_ERRNO(umad_get_smi_gsi_pair_by_ca_name(*name, number, pairs, 1) == -EMFILE, EMFILE);
		}
	}
	EXPECT(!setrlimit(RLIMIT_NOFILE, &before) && umad_open_port(NULL, 0) >= 0);
}

BETTER(overstated_length, "single", "umad_recv touches only the message when it is told of 64 bytes more, as by libibnetdisc")
{
	int fd = umad_open_port(NULL, 0), agent = umad_register(fd, IB_SMI_CLASS, 1, 0, NULL);
	int length = umad_size() + IB_MAD_SIZE;
	void *umad = fenced(length), *request = umad_request(5, IB_SMI_CLASS, IB_MAD_METHOD_GET, IB_ATTR_NODE_INFO, 1);

	EXPECT(umad_send(fd, agent, request, IB_MAD_SIZE, 1000, 0) == 0);
	EXPECT(umad_recv(fd, umad, &length, 1000) == agent && length == IB_MAD_SIZE);
}
