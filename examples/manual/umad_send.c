/*
 * This program asks the node at the LID in its argument for its description, with libibumad alone.
 * libibmad's `smp_query_via` does the same in one call.
 */
#include <errno.h>
#include <stdio.h>

#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>

static int describe(int port, int agent, void *umad, int lid)
{
    struct umad_smp *smp = umad_get_mad(umad);
    int length = sizeof(*smp);

    smp->base_version = UMAD_BASE_VERSION;
    smp->mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED;
    smp->class_version = 1;
    smp->method = UMAD_METHOD_GET;
    smp->tid = htobe64(1);
    smp->attr_id = htobe16(UMAD_SM_ATTR_NODE_DESC);
    umad_set_addr(umad, lid, 0, 0, 0);

    /* After 3 tries of 200 ms, the kernel gives the request back. */
    if (umad_send(port, agent, umad, length, 200, 2) < 0 ||
        umad_recv(port, umad, &length, 2000) < 0)
        return -1;
    errno = umad_status(umad);
    if (!errno && smp->status)
        errno = EIO;
    if (errno)
        return -1;
    printf("%.64s\n", (char *)smp->data);
    return 0;
}

int main(int argc, char **argv)
{
    int lid = argc > 1 ? atoi(argv[1]) : 1;
    int port = umad_open_smi_port(NULL, 0);

    if (port < 0) {
        perror("umad_open_smi_port");
        return 1;
    }
    int agent = umad_register(port, UMAD_CLASS_SUBN_LID_ROUTED, 1, 0,
                              NULL);
    /* Only now that a port is open is umad_size() final. */
    void *umad = umad_alloc(1, umad_size() + sizeof(struct umad_smp));
    int failed = agent < 0 || !umad ||
                 describe(port, agent, umad, lid) < 0;

    if (failed)
        perror("NodeDescription");
    umad_free(umad);
    umad_close_port(port);
    return failed;
}
