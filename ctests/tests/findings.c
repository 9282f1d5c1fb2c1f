/*
 * Prints the members of what ibnd_problems and ibnd_diff list, and checks their wrong arguments.
 *
 *   findings [from=ROUTE] [hops=N] [load=FILE] [since=FILE] [loud]
 *
 * With since=, it lists changes in place of problems. On stderr it gives the seconds that took.
 */
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <infiniband/ibnetdisc_ext.h>

#define REFUSES(call) (errno = 0, assert((call) == -1 && errno == EINVAL))

static const char *const problem_kinds[] = {
	[IBND_PROBLEM_SILENT] = "silent", [IBND_PROBLEM_DUPLICATE_GUID] = "guid",
	[IBND_PROBLEM_DUPLICATE_LID] = "lid", [IBND_PROBLEM_NO_LID] = "no_lid",
	[IBND_PROBLEM_NOT_ACTIVE] = "inactive", [IBND_PROBLEM_DEGRADED] = "degraded",
	[IBND_PROBLEM_BAD_ANSWER] = "bad", [IBND_PROBLEM_TOO_FAR] = "far",
};
static const char *const change_kinds[] = {
	[IBND_CHANGE_NODE_ADDED] = "+node", [IBND_CHANGE_NODE_REMOVED] = "-node",
	[IBND_CHANGE_LINK_ADDED] = "+link", [IBND_CHANGE_LINK_REMOVED] = "-link",
	[IBND_CHANGE_CABLE_MOVED] = "moved", [IBND_CHANGE_LID] = "lid", [IBND_CHANGE_WIDTH] = "width",
	[IBND_CHANGE_SPEED] = "speed", [IBND_CHANGE_STATE] = "state",
	[IBND_CHANGE_DESCRIPTION] = "name",
};

static void tell_seconds_since(clock_t start)
{
	fprintf(stderr, "%f s\n", (double)(clock() - start) / CLOCKS_PER_SEC);
}

/* The first word of a node's description, and the port's number. */
static void show(const ibnd_node_t *node, const ibnd_port_t *port)
{
	assert(!port || !node || port->node == node);
	node = port ? port->node : node;
	printf(" %.*s", node ? (int)strcspn(node->nodedesc, " ") : 1, node ? node->nodedesc : "-");
	if (port)
		printf("[%d]", port->portnum);
}

static void list_problems(ibnd_fabric_t *fabric)
{
	struct ibnd_problem unset, *list = &unset;

	REFUSES(ibnd_problems(fabric, NULL));
	REFUSES(ibnd_problems(NULL, &list));
	assert(!list);
	list = &unset;
	clock_t start = clock();
	int count = ibnd_problems(fabric, &list);

	tell_seconds_since(start);
	for (struct ibnd_problem *p = list; p; p = p->next, count--) {
		fputs(problem_kinds[p->kind], stdout);
		show(p->node, p->port);
		show(NULL, p->neighbour);
		show(NULL, p->other);
		putchar('\n');
		assert(*p->text && !strchr(p->text, '\n'));
	}
	assert(count == 0);
	free(list);
}

static void list_changes(ibnd_fabric_t *earlier, ibnd_fabric_t *later)
{
	struct ibnd_change unset, *list = &unset;

	REFUSES(ibnd_diff(earlier, later, NULL));
	REFUSES(ibnd_diff(NULL, later, &list));
	REFUSES(ibnd_diff(earlier, NULL, &list));
	assert(!list);
	list = &unset;
	assert(ibnd_diff(later, later, &list) == 0 && !list);
	clock_t start = clock();
	int count = ibnd_diff(earlier, later, &list);

	tell_seconds_since(start);
	for (struct ibnd_change *c = list; c; c = c->next, count--) {
		fputs(change_kinds[c->kind], stdout);
		show(c->old_node, c->old_port);
		show(c->new_node, c->new_port);
		putchar('\n');
		assert(*c->text && !strchr(c->text, '\n'));
		assert(!c->old_node || ibnd_find_node_guid(earlier, c->old_node->guid) == c->old_node);
		assert(!c->new_node || ibnd_find_node_guid(later, c->new_node->guid) == c->new_node);
	}
	assert(count == 0);
	free(list);
}

int main(int count, char **words)
{
	ibnd_config_t config = { .timeout_ms = 50 };
	ibnd_fabric_t *fabric = NULL, *earlier = NULL;
	ib_portid_t from = { 0 };

	assert(ibnd_show_errors(-1) == 1 && ibnd_show_errors(0) == 0 && ibnd_show_errors(-1) == 0);
	for (char **word = words + 1; word < words + count; word++)
		if (!strncmp(*word, "from=", 5))
			assert(str2drpath(&from.drpath, *word + 5, 0, 0) >= 0);
		else if (!strncmp(*word, "load=", 5))
			assert((fabric = ibnd_load_fabric(*word + 5, 0)));
		else if (!strncmp(*word, "since=", 6))
			assert((earlier = ibnd_load_fabric(*word + 6, 0)));
		else if (!strcmp(*word, "loud"))
			assert(ibnd_show_errors(1) == 1);
		else
			assert(sscanf(*word, "hops=%u", &config.max_hops) == 1);
	assert(fabric || (fabric = ibnd_discover_fabric(NULL, 0, &from, &config)));
	if (earlier)
		list_changes(earlier, fabric);
	else
		list_problems(fabric);
	ibnd_destroy_fabric(earlier);
	ibnd_destroy_fabric(fabric);
	return 0;
}
