/* Loads libibmad, queries from two threads and unloads it, many times over, as plug-in hosts do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>

#include <infiniband/mad.h>

#define CALL(function) ((__typeof__(&function))dlsym(library, #function))

static void *library;
static pthread_barrier_t unloaded;

static void query(void)
{
	struct ibmad_port *port = CALL(mad_rpc_open_port)(NULL, 0, (int[]){ IB_SMI_CLASS }, 1);
	ib_portid_t node = { .lid = 5 };
	char name[IB_SMP_DATA_SIZE] = "";

	if (!port || !CALL(smp_query_via)(name, &node, IB_ATTR_NODE_DESC, 0, 0, port))
		err(1, "the query failed");
	printf("%s at %s\n", name, CALL(portid2str)(&node));
	CALL(mad_rpc_close_port)(port);
}

/* It ends after the dlclose, so a destructor of thread-local data would run in unmapped code. */
static void *outlive_the_library(void *unused)
{
	query();
	pthread_barrier_wait(&unloaded);
	pthread_barrier_wait(&unloaded);
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 2 || dlopen("libibmad.so.5", RTLD_NOW | RTLD_NOLOAD))
		errx(2, "give a count, and do not link this program with libibmad");
	pthread_barrier_init(&unloaded, NULL, 2);
	for (int left = atoi(argv[1]); left; left--) {
		pthread_t thread;

		if (!(library = dlopen("libibmad.so.5", RTLD_NOW)))
			errx(1, "%s", dlerror());
		query();
		pthread_create(&thread, NULL, outlive_the_library, NULL);
		pthread_barrier_wait(&unloaded);
		dlclose(library);
		pthread_barrier_wait(&unloaded);
		pthread_join(thread, NULL);
	}
	return 0;
}
