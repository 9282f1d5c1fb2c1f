/*
 * This program opens the default port, and registers an agent for performance management on it.
 * The example of `umad_send` goes on to send a request.
 */
#include <stdio.h>

#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

int main(void)
{
    int port = umad_open_port(NULL, 0);

    if (port < 0) {
        perror("umad_open_port");
        return 1;
    }
    int agent = umad_register(port, UMAD_CLASS_PERF_MGMT, 1, 0, NULL);

    if (agent < 0)
        perror("umad_register");
    else
        printf("agent %d, headers of %zu bytes\n", agent, umad_size());
    umad_close_port(port);
    return agent < 0;
}
