/* Two threads write one field without a lock, which the sanitizer must see inside the library. */
#include <pthread.h>

#include <infiniband/mad.h>

static void *set_lid(void *info)
{
	mad_set_field(info, 0, IB_PORT_LID_F, 1);
	return NULL;
}

int main(void)
{
	static uint8_t info[IB_SMP_DATA_SIZE];
	pthread_t other;

	if (pthread_create(&other, NULL, set_lid, info))
		return 1;
	usleep(100000);
	set_lid(info);
	return pthread_join(other, NULL);
}
