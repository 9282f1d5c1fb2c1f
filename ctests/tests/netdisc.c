/*
 * Uses libibnetdisc as walk.c does not: from threads, with cancellation, with wrong arguments, and
 * as a program that was built before rdma-core 43.
 *
 *   netdisc threads|cancel|mistakes|old_layout
 *
 * It prints nothing unless something is wrong.
 */
#undef NDEBUG
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/ibnetdisc.h>

#define THREADS 4
#define REFUSES(call, failed) (errno = 0, assert((call) == (failed) && errno == EINVAL))

static ibnd_fabric_t *first;

static int open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static void assert_like_first(ibnd_fabric_t *fabric)
{
	ibnd_node_t *node = fabric->nodes;

	for (ibnd_node_t *wanted = first->nodes; wanted; wanted = wanted->next, node = node->next) {
		assert(node && node->guid == wanted->guid && !strcmp(node->nodedesc, wanted->nodedesc));
		assert(ibnd_find_node_guid(first, node->guid) == wanted);
	}
	assert(!node);
	ibnd_destroy_fabric(fabric);
}

static void *discover_save_and_load(void *unused)
{
	assert_like_first(ibnd_discover_fabric(NULL, 0, NULL, NULL));
	assert(ibnd_cache_fabric(first, "shared", 0) == 0);
	assert_like_first(ibnd_load_fabric("shared", 0));
	return unused;
}

static void threads(void)
{
	pthread_t all[THREADS];

	first = ibnd_discover_fabric(NULL, 0, NULL, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&all[i], NULL, discover_save_and_load, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
	ibnd_destroy_fabric(first);
}

static void *discover_for_an_hour(void *unused)
{
	ibnd_discover_fabric(NULL, 0, NULL, &(ibnd_config_t){ .timeout_ms = 900000 });
	return unused;
}

/* The subnet has a silent node, so a discovery ends only by being cancelled. */
static void cancel(void)
{
	int before = open_descriptors();

	for (useconds_t delay = 0; delay < 400000; delay = 2 * delay + 100) {
		pthread_t thread;
		void *result;

		pthread_create(&thread, NULL, discover_for_an_hour, NULL);
		usleep(delay);
		pthread_cancel(thread);
		pthread_join(thread, &result);
		assert(result == PTHREAD_CANCELED && open_descriptors() == before);
	}
}

static void never_called(ibnd_node_t *node, void *user_data)
{
	assert(!node && user_data);
}

static void mistakes(void)
{
	ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);
	char text[8] = "#######";

	REFUSES(ibnd_discover_fabric(NULL, 0, &(ib_portid_t){ .lid = 0xc000 }, NULL), NULL);
	REFUSES(ibnd_discover_fabric(NULL, 0, &(ib_portid_t){ .drpath.cnt = 64 }, NULL), NULL);
	REFUSES(ibnd_discover_fabric(NULL, 0, &(ib_portid_t){ .drpath.cnt = -1 }, NULL), NULL);
	errno = 0;
	assert(!ibnd_discover_fabric("none", 0, NULL, NULL) && errno);

	REFUSES(ibnd_find_node_guid(NULL, 1), NULL);
	REFUSES(ibnd_find_port_guid(NULL, 1), NULL);
	REFUSES(ibnd_find_port_lid(NULL, 1), NULL);
	REFUSES(ibnd_find_node_dr(NULL, "0,1"), NULL);
	REFUSES(ibnd_find_node_dr(fabric, NULL), NULL);
	REFUSES(ibnd_find_port_dr(fabric, "0,one"), NULL);
	assert(ibnd_find_node_dr(fabric, "0") == fabric->from_node);
	assert(!ibnd_find_port_lid(fabric, 0) && !ibnd_find_port_lid(fabric, 0xffff));

	ibnd_iter_nodes(NULL, never_called, NULL);
	ibnd_iter_nodes(fabric, NULL, NULL);
	ibnd_iter_nodes_type(fabric, never_called, 256 + IB_NODE_CA, NULL);
	ibnd_iter_ports(fabric, NULL, NULL);

	REFUSES(ibnd_load_fabric(NULL, 0), NULL);
	assert(!ibnd_load_fabric("none", 0) && errno == ENOENT);
	assert(!ibnd_load_fabric(".", 0) && errno == EISDIR);
	REFUSES(ibnd_cache_fabric(NULL, "file", 0), -1);
	REFUSES(ibnd_cache_fabric(fabric, NULL, 0), -1);
	assert(ibnd_cache_fabric(fabric, "none/file", 0) == -1 && errno == ENOENT);
	assert(ibnd_cache_fabric(fabric, ".", 0) == -1 && errno == EISDIR);

	REFUSES(ibnd_get_chassis_guid(NULL, 1), 0);
	REFUSES(ibnd_get_chassis_type(NULL), NULL);
	REFUSES(ibnd_get_chassis_slot_str(NULL, text, sizeof(text)), NULL);
	assert(ibnd_get_agg_linkspeedext(NULL, NULL) == 0);
	assert(ibnd_dump_agg_linkspeedextsup(text, -1, 3) == text && text[0] == '#');
	assert(!memcmp(ibnd_dump_agg_linkspeedextsup(text, 5, 3), "14.0\0##", 8));

	ibnd_destroy_fabric(fabric);
	ibnd_destroy_fabric(NULL);
}

static void assert_old_layout(ibnd_node_t *node, void *longest)
{
	struct {
		char before[offsetof(ibnd_node_t, nodedesc)], nodedesc[64];
		ibnd_port_t **ports;
	} old;

	memcpy(&old, node, sizeof(old));
	assert(old.ports == node->ports && node->nodedesc[64] == '\0');
	*(int *)longest += strlen(node->nodedesc) == 64;
}

/* One node's description takes all 64 bytes, and needs the terminator that the old `ports` hides. */
static void old_layout(void)
{
	ibnd_fabric_t *found = ibnd_discover_fabric(NULL, 0, NULL, NULL), *loaded;
	int longest = 0;

	assert(ibnd_cache_fabric(found, "saved", 0) == 0 && (loaded = ibnd_load_fabric("saved", 0)));
	ibnd_iter_nodes(found, assert_old_layout, &longest);
	ibnd_iter_nodes(loaded, assert_old_layout, &longest);
	assert(longest == 2);
	ibnd_destroy_fabric(found);
	ibnd_destroy_fabric(loaded);
}

int main(int count, char **words)
{
	assert(count == 2);
	if (!strcmp(words[1], "threads"))
		threads();
	else if (!strcmp(words[1], "cancel"))
		cancel();
	else if (!strcmp(words[1], "old_layout"))
		old_layout();
	else
		mistakes();
	return 0;
}
