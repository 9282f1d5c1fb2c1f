/* This program prints the addresses of the default port. */
#include <stdio.h>

#include <infiniband/umad.h>

int main(void)
{
    umad_port_t port;

    if (umad_get_port(NULL, 0, &port) < 0) {
        perror("umad_get_port");
        return 1;
    }
    printf("%s port %d: LID %u, GUID 0x%016llx\n", port.ca_name,
           port.portnum, port.base_lid,
           (unsigned long long)be64toh(port.port_guid));
    umad_release_port(&port);
    return 0;
}
