/*
 * This program prints the subnet's traps for as many milliseconds as its argument says, or else for
 * a minute.
 */
#include <poll.h>
#include <time.h>

#include <infiniband/mad.h>
#include <infiniband/mad_ext.h>

static long now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
    int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS };
    struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 3);
    struct mad_queue *queue = port ? mad_queue_new(port, 0) : NULL;
    struct mad_subscription all = { 0 };
    long end = now_ms() + (argc > 1 ? atol(argv[1]) : 60000), left;

    if (!queue || mad_queue_subscribe(queue, &all, 0) < 0) {
        fprintf(stderr, "%s\n", mad_last_error());
        return 1;
    }
    do {
        struct pollfd input = { mad_queue_fd(queue), POLLIN, 0 };
        int timeout = mad_queue_timeout(queue);

        left = end > now_ms() ? end - now_ms() : 0;
        poll(&input, 1, timeout < left ? timeout : left);
        while (mad_queue_next(queue) == &all)
            if (all.event == MAD_TRAP_NOTICE)
                puts(all.notice.text);
            else if (all.event == MAD_TRAP_SUBSCRIBED)
                puts(all.missed ? "traps may have been missed"
                                : "subscribed");
            else
                fprintf(stderr, "%s\n", mad_last_error());
    } while (left > 0 && all.event != MAD_TRAP_ENDED);
    mad_queue_free(queue);
    mad_rpc_close_port(port);
    return all.event == MAD_TRAP_ENDED;
}
