/*
 * Discovers the modelled subnet on a queue.
 *
 *   queued_discovery same|cancel|failures
 *
 * It prints nothing unless something is wrong.
 */
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <string.h>

#include <infiniband/ibnetdisc_ext.h>

#include "../mock/mock_hca.h"

#define REFUSES(call, error) (errno = 0, assert((call) == -1 && errno == (error)))

#pragma weak mock_hca_script

static struct ibmad_port *port;
static struct mad_queue *queue;

static void *await(void)
{
	void *entry;

	while (!(entry = mad_queue_next(queue)) && mad_queue_timeout(queue) >= 0)
		poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, mad_queue_timeout(queue));
	return entry;
}

static void assert_as_the_blocking_call(ib_portid_t *from, struct ibnd_config *config)
{
	struct ibnd_discovery queued = { from, config, NULL, -1 };
	ibnd_fabric_t *called = ibnd_discover_fabric(NULL, 0, from, config);
	ibnd_node_t *node;

	assert(ibnd_queue_discover(queue, &queued) == 0);
	REFUSES(ibnd_queue_discover(queue, &queued), EBUSY);
	assert(await() == &queued && !queued.error && !await());
	node = queued.fabric->nodes;
	for (ibnd_node_t *wanted = called->nodes; wanted; wanted = wanted->next, node = node->next) {
		assert(node && node->guid == wanted->guid && !strcmp(node->nodedesc, wanted->nodedesc));
		assert(!memcmp(&node->path_portid, &wanted->path_portid, sizeof(ib_portid_t)));
		for (int i = 0; i <= node->numports; i++) {
			ibnd_port_t *got = node->ports[i], *other = wanted->ports[i];

			assert(!got == !other);
			assert(!got || (!got->remoteport == !other->remoteport &&
					!memcmp(got->info, other->info, sizeof(got->info))));
		}
	}
	assert(!node && called->nodes);
	ibnd_destroy_fabric(called);
	ibnd_destroy_fabric(queued.fabric);
}

static void same(void)
{
	ibnd_fabric_t *whole = ibnd_discover_fabric(NULL, 0, NULL, NULL);

	assert_as_the_blocking_call(NULL, NULL);
	assert_as_the_blocking_call(NULL, &(struct ibnd_config){ .max_hops = 1 });
	assert_as_the_blocking_call(&(ib_portid_t){ .lid = whole->switches->smalid }, NULL);
	ibnd_destroy_fabric(whole);
}

static void cancel(void)
{
	for (int turns = 0; turns < 20; turns++) {
		struct ibnd_discovery discovery = { .error = -1 };
		void *ended = NULL;

		assert(ibnd_queue_discover(queue, &discovery) == 0);
		for (int i = 0; i < turns && !ended; i++) {
			poll(&(struct pollfd){ mad_queue_fd(queue), POLLIN, 0 }, 1, 1);
			ended = mad_queue_next(queue);
		}
		if (ended)
			ibnd_destroy_fabric(discovery.fabric);
		else
			assert(mad_queue_cancel(queue, &discovery) == 0 && discovery.error == -1);
	}
	assert_as_the_blocking_call(NULL, NULL);
}

static void failures(void)
{
	struct ibnd_discovery discovery = { .config = &(struct ibnd_config){ .timeout_ms = 20, .retries = 1 } };
	struct ibnd_discovery astray = { .from = &(ib_portid_t){ .drpath.cnt = 64 } };

	REFUSES(ibnd_queue_discover(NULL, &discovery), EINVAL);
	REFUSES(ibnd_queue_discover(queue, NULL), EINVAL);
	REFUSES(ibnd_queue_discover(queue, &astray), EINVAL);
	mock_hca_script("drop=-1");
	assert(ibnd_queue_discover(queue, &discovery) == 0 && await() == &discovery);
	assert(!discovery.fabric && discovery.error == ETIMEDOUT);
	mock_hca_script("drop=0 unplug=-1");
	assert(ibnd_queue_discover(queue, &discovery) == 0 && await() == &discovery);
	assert(!discovery.fabric && discovery.error && strstr(mad_last_error(), "removed"));
}

int main(int count, char **words)
{
	assert(count == 2);
	assert((port = mad_rpc_open_port(NULL, 0, (int[]){ IB_SMI_CLASS, IB_SMI_DIRECT_CLASS }, 2)));
	assert((queue = mad_queue_new(port, 0)));
	if (!strcmp(words[1], "same"))
		same();
	else if (!strcmp(words[1], "cancel"))
		cancel();
	else
		failures();
	mad_queue_free(queue);
	mad_rpc_close_port(port);
	return 0;
}
