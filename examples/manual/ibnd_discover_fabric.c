/*
 * This program prints each cable of the subnet, from both its ends.
 */
#include <stdio.h>

#include <infiniband/ibnetdisc.h>

static void print_cable(ibnd_port_t *port, void *stream)
{
    ibnd_port_t *peer = port->remoteport;

    if (peer)
        fprintf(stream, "%s[%d] - %s[%d]\n", port->node->nodedesc,
                port->portnum, peer->node->nodedesc, peer->portnum);
}

int main(void)
{
    ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);

    if (!fabric) {
        perror("ibnd_discover_fabric");
        return 1;
    }
    ibnd_iter_ports(fabric, print_cable, stdout);
    ibnd_destroy_fabric(fabric);
    return 0;
}
