/*
 * Discovers or loads a fabric with libibnetdisc, and prints all that a program can see of it.
 *
 *   walk [from=ROUTE] [lid=N] [hops=N] [window=N] [timeout=MS] [flags=N] [load=FILE] [save=FILE]
 *        [keep=FILE] [config=null] [find=ROUTE] [print=nothing]
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/ibnetdisc.h>

static char **arguments;
static ibnd_fabric_t *fabric;

static char *option(const char *name)
{
	for (char **at = arguments; *at; at++)
		if (!strncmp(*at, name, strlen(name)) && (*at)[strlen(name)] == '=')
			return *at + strlen(name) + 1;
	return NULL;
}

static unsigned number(const char *name) { return option(name) ? strtoul(option(name), NULL, 0) : 0; }
static uint64_t guid_of(const ibnd_node_t *node) { return node ? node->guid : 0; }

static void bytes(const char *label, const uint8_t *data)
{
	printf("  %s ", label);
	for (int i = 0; i < IB_SMP_DATA_SIZE; i++)
		printf("%02x", data[i]);
	putchar('\n');
}

static void port_name(ibnd_port_t *port, void *label)
{
	printf("  %s %" PRIx64 "[%d]\n", (char *)label, port ? port->node->guid : 0, port ? port->portnum : 0);
}

static void node_name(ibnd_node_t *node, void *label)
{
	printf("%s %" PRIx64 " %s\n", (char *)label, node->guid, node->nodedesc);
}

static void show_port(ibnd_port_t *port)
{
	ibnd_port_t *able = port->node->type == IB_NODE_SWITCH ? port->node->ports[0] : port;
	void *capabilities = able ? able->info : NULL;
	char a[128], b[128], c[128];

	printf(" port %d guid %" PRIx64 " external %d lid %d lmc %d: %s, %s, %s\n", port->portnum,
	       port->guid, port->ext_portnum, port->base_lid, port->lmc,
	       ibnd_dump_agg_linkspeedext(a, sizeof(a), ibnd_get_agg_linkspeedext(capabilities, port->info)),
	       ibnd_dump_agg_linkspeedexten(b, sizeof(b), ibnd_get_agg_linkspeedexten(capabilities, port->info)),
	       ibnd_dump_agg_linkspeedextsup(c, sizeof(c), ibnd_get_agg_linkspeedextsup(capabilities, port->info)));
	bytes("info", port->info);
	bytes("vendor", port->ext_info);
	port_name(port->remoteport, "peer");
	port_name(ibnd_find_port_guid(fabric, port->guid), "by guid");
	port_name(ibnd_find_port_lid(fabric, port->base_lid + (1 << port->lmc) - 1), "by lid");
}

static void show_node(ibnd_node_t *node, void *unused __attribute__((unused)))
{
	char slot[64];

	node_name(node, "node");
	printf("  type %d ports %d lid %d lmc %d enhanced %d found %d xsigo %d%d%d at %s\n", node->type,
	       node->numports, node->smalid, node->smalmc, node->smaenhsp0,
	       ibnd_find_node_guid(fabric, node->guid) == node, ibnd_is_xsigo_guid(node->guid),
	       ibnd_is_xsigo_hca(node->guid), ibnd_is_xsigo_tca(node->guid), portid2str(&node->path_portid));
	printf("  chassis %d next %" PRIx64 " %s, %s\n", node->chassis ? node->chassis->chassisnum : -1,
	       guid_of(node->next_chassis_node), ibnd_get_chassis_type(node) ?: "-",
	       ibnd_get_chassis_slot_str(node, slot, sizeof(slot)) ?: "-");
	bytes("info", node->info);
	bytes("switch", node->switchinfo);
	for (int i = 0; i <= node->numports; i++)
		if (node->ports[i])
			show_port(node->ports[i]);
}

static void show_fabric(void)
{
	printf("from %" PRIx64 "[%d] hops %u\n", guid_of(fabric->from_node), fabric->from_portnum,
	       fabric->maxhops_discovered);
	ibnd_iter_nodes(fabric, show_node, NULL);
	for (int type = IB_NODE_CA; type <= IB_NODE_ROUTER; type++)
		ibnd_iter_nodes_type(fabric, node_name, type, "typed");
	ibnd_iter_ports(fabric, port_name, "port");
	for (int i = 0; i < HTSZ; i++)
		for (ibnd_node_t *node = fabric->nodestbl[i]; node; node = node->htnext)
			printf("bucket %d %" PRIx64 "\n", i, node->guid);
	for (ibnd_chassis_t *c = fabric->chassis; c; c = c->next) {
		printf("chassis %d guid %" PRIx64 " %" PRIx64 " count %d first %" PRIx64, c->chassisnum,
		       c->chassisguid, ibnd_get_chassis_guid(fabric, c->chassisnum), c->nodecount, guid_of(c->nodes));
		for (int i = 0; i <= LINES_MAX_NUM; i++)
			if (c->linenode[i] || (i <= SPINES_MAX_NUM && c->spinenode[i]))
				printf(" %d:%" PRIx64 ":%" PRIx64, i, guid_of(c->linenode[i]),
				       i <= SPINES_MAX_NUM ? guid_of(c->spinenode[i]) : 0);
		putchar('\n');
	}
}

int main(int count __attribute__((unused)), char **words)
{
	arguments = words + 1;
	ibnd_config_t config = { .max_smps = number("window"), .max_hops = number("hops"),
				 .timeout_ms = number("timeout"), .flags = number("flags") };
	ib_portid_t from = { .lid = number("lid") };

	if (option("from"))
		str2drpath(&from.drpath, option("from"), 0, 0);
	errno = 0;
	fabric = option("load") ? ibnd_load_fabric(option("load"), 0) :
		 ibnd_discover_fabric(NULL, 0, from.lid || option("from") ? &from : NULL,
				      option("config") ? NULL : &config);
	if (!fabric)
		return printf("failed with errno %s\n", errno ? "set" : "0"), 1;
	if (option("find")) {
		port_name(ibnd_find_port_dr(fabric, option("find")), "port at route");
		printf("node at route %" PRIx64 "\n", guid_of(ibnd_find_node_dr(fabric, option("find"))));
	}
	if (option("save"))
		printf("saved %d\n", ibnd_cache_fabric(fabric, option("save"), 0));
	if (option("keep"))
		printf("saved %d\n", ibnd_cache_fabric(fabric, option("keep"), IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE));
	if (!option("print"))
		show_fabric();
	ibnd_destroy_fabric(fabric);
	return 0;
}
