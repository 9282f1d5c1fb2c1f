/* Calls each of the four libraries, as C or as C++. It opens no device. */
#include <errno.h>
#include <stdio.h>

#include <infiniband/common.h>
#include <infiniband/ibnetdisc.h>
#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>
#include <infiniband/umad.h>
#include <infiniband/umad_str.h>

int main(void)
{
	uint8_t port_info[IB_SMP_DATA_SIZE] = { 0 };
	char adapter[] = "no-such-adapter";
	int classes[] = { IB_PERFORMANCE_CLASS };

	mad_set_field(port_info, 0, IB_PORT_LID_F, 0x1234);
	printf("LID %#x is %x %x in class %s\n", mad_get_field(port_info, 0, IB_PORT_LID_F),
	       port_info[16], port_info[17], umad_class_str(IB_PERFORMANCE_CLASS));
	if (!mad_rpc_open_port(adapter, 1, classes, 1))
		printf("no port: %s\n", *mad_last_error() ? "explained" : "unexplained");
	if (!ibnd_load_fabric("/no-such-file", 0))
		printf("no fabric: %s\n", errno == ENOENT ? "no such file" : "another error");
	printf("clock: %s\n", getcurrenttime() ? "running" : "stopped");
	return 0;
}
