/* What OpenSM does with its replies and its buffers. */
#include "scenario.h"

#include <semaphore.h>
#include <unistd.h>

/* OpenSM gives InformInfo, of 36 bytes, a record size of 32. */
BETTER(sa_record_longer_than_its_stated_size, "single", "an SA reply with a whole record and 4 bytes more succeeds")
{
	ib_sa_call_t call = { .attrid = IB_SA_ATTR_INFORMINFO, .method = IB_MAD_METHOD_SET };
	struct ibmad_port *port = open_port(0, 0);
	uint8_t data[IB_SA_DATA_SIZE] = { 0 };

	script("short=124");
	EXPECT(sa_rpc_call(port, data, LID(1), &call, 0));
}

#define SENDS (under_valgrind() ? 300 : 3000)
enum { RECYCLED = 0xdd };
static uint8_t *request;
static sem_t answered;
static int fd;

static void *recycle_on_reply(void *unused UNUSED)
{
	for (int i = 0; i < SENDS; i++) {
		uint8_t reply[64 + IB_MAD_SIZE];

		EXPECT(umad_recv(fd, reply, &(int){ IB_MAD_SIZE }, 2000) >= 0);
		memset(request, RECYCLED, sizeof(reply));
		sem_post(&answered);
	}
	return NULL;
}

BETTER(capture_of_a_recycled_request, "single", "as in OpenSM, the receiver may reuse a request's buffer before umad_send returns")
{
	static char captured[4 << 20];
	char name[] = "capture-XXXXXX";
	int file = mkstemp(name), agent;
	pthread_t receiver;
	ssize_t length;

	setenv("LIBIBUMAD_CAPTURE", name, 1);
	agent = umad_register(fd = umad_open_port(NULL, 0), IB_PERFORMANCE_CLASS, 1, 0, NULL);
	sem_init(&answered, 0, 0);
	pthread_create(&receiver, NULL, recycle_on_reply, NULL);
	for (int i = 1; i <= SENDS; i++) {
		request = umad_request(9, IB_PERFORMANCE_CLASS, IB_MAD_METHOD_GET, IB_GSI_PORT_COUNTERS, i);
		usleep(50);
		EXPECT(umad_send(fd, agent, request, IB_MAD_SIZE, 1000, 0) == 0);
		sem_wait(&answered);
	}
	pthread_join(receiver, NULL);
	length = read(file, captured, sizeof(captured));
	EXPECT(length > 2 * SENDS * IB_MAD_SIZE);
	EXPECT(!memmem(captured, length, "\xdd\xdd\xdd\xdd\xdd\xdd\xdd\xdd", 8));
}
