/* Links the archives with other.rs, and defines a name that libibmad has too. */
#include <stdio.h>

#include <infiniband/mad.h>
#include <infiniband/umad_str.h>

int ibdebug = 3;

int catches_a_panic(void);

int main(void)
{
	uint8_t port_info[IB_SMP_DATA_SIZE] = { [17] = 7 };

	printf("caught %d, LID %u, class %s, ibdebug %d\n", catches_a_panic(),
	       mad_get_field(port_info, 0, IB_PORT_LID_F), umad_class_str(IB_PERFORMANCE_CLASS),
	       ibdebug);
	return 0;
}
