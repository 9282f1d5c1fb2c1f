/*
 * Goes through a fabric's chassis as `ibnetdiscover -g` does, and has that tool's marks.
 * VERSION is the release that it claims to be of, and OLD gives it the older ibnd_node_t.
 */
#include <stddef.h>

#include <infiniband/ibnetdisc.h>

#ifndef VERSION
#define VERSION "65.0"
#endif

#ifdef OLD
typedef struct node {
	char start[offsetof(ibnd_node_t, type)];
	int type, numports;
	char info[64], nodedesc[64];
	ibnd_port_t **ports;
	struct node *next_chassis_node;
	ibnd_chassis_t *chassis;
} node_t;
#else
typedef ibnd_node_t node_t;
#endif

static void print_switch(void *pointer)
{
	const node_t *node = pointer;
	char text[64];

	if (!node || node->type != IB_NODE_SWITCH)
		return;
	const char *model = ibnd_get_chassis_type(pointer);
	const char *slot = ibnd_get_chassis_slot_str(pointer, text, sizeof(text));
	printf("%s: chassis %d, %s %s, LID %d\n", node->nodedesc, node->chassis ? node->chassis->chassisnum : 0,
	       model ?: "-", slot ?: "-", node->ports[0]->base_lid);
}

static void count(ibnd_node_t *node, void *total)
{
	*(int *)total += node->type == IB_NODE_SWITCH;
}

int main(void)
{
	ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);
	int switches = 0;

	fputs("BUILD VERSION: " VERSION "\n", stderr);
	puts("# Topology file: generated on a model");
	for (ibnd_chassis_t *chassis = fabric->chassis; chassis; chassis = chassis->next) {
		if (!chassis->chassisnum)
			continue;
		for (int slot = 1; slot <= LINES_MAX_NUM; slot++)
			print_switch(chassis->linenode[slot]);
		for (node_t *node = (node_t *)chassis->nodes; node; node = node->next_chassis_node)
			print_switch(node);
	}
	ibnd_iter_nodes_type(fabric, count, IB_NODE_SWITCH, &switches);
	printf("%d switches, saved %d\n", switches, ibnd_cache_fabric(fabric, "cache", 0));
	ibnd_destroy_fabric(fabric);
	return 0;
}
