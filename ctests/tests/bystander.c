/*
 * Sends one request under a capture, and does meanwhile what another thread might.
 *   free     frees the request as soon as it is written, as OpenSM's receiver may
 *   warn     closes descriptors 0 to 2, and writes to them while the capture file is open
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <infiniband/mad.h>
#include <infiniband/umad.h>

enum { PAGE = 4096, LID = 5 };

static void *request;
static bool frees, warns;
static int warnings;

ssize_t write(int fd, const void *bytes, size_t size)
{
	ssize_t written = ((__typeof__(&write))dlsym(RTLD_NEXT, "write"))(fd, bytes, size);

	if (frees && bytes == request)
		mprotect(request, PAGE, PROT_NONE);
	return written;
}

int flock(int fd, int operation)
{
	for (int stream = 0; warns && stream <= STDERR_FILENO; stream++, warnings++)
		if (write(stream, "a warning\n", 10) >= 0)
			_exit(2);
	return ((__typeof__(&flock))dlsym(RTLD_NEXT, "flock"))(fd, operation);
}

int main(int argc, char **argv)
{
	int port = umad_open_port(NULL, 0);
	int agent = umad_register(port, IB_PERFORMANCE_CLASS, 1, 0, NULL);
	ib_rpc_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET };

	request = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mad_build_pkt(request, &rpc, &(ib_portid_t){ .lid = LID, .qp = 1 }, NULL, NULL);
	frees = argc > 1 && !strcmp(argv[1], "free");
	warns = argc > 1 && !strcmp(argv[1], "warn");
	for (int stream = 0; warns && stream <= STDERR_FILENO; stream++)
		close(stream);
	if (umad_send(port, agent, request, IB_MAD_SIZE, 100, 0) < 0)
		return 1;
	/* The streams must still be closed. */
	return warns && (!warnings || open("/", O_RDONLY) != 0);
}
