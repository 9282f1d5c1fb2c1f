/* This program lists the ports of the default adapter. */
#include <stdio.h>

#include <infiniband/umad.h>

int main(void)
{
    umad_ca_t ca;

    if (umad_get_ca(NULL, &ca) < 0) {
        perror("umad_get_ca");
        return 1;
    }
    for (int number = 0; number <= ca.numports; number++) {
        const umad_port_t *port = ca.ports[number];

        if (port)
            printf("%s port %d: %s, %u Gb/s\n", ca.ca_name, number,
                   port->link_layer, port->rate);
    }
    umad_release_ca(&ca);
    return 0;
}
