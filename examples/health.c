/*
 * Discovers the fabric, and prints a line for each thing that is wrong with it. Given a file from
 * `ibnetdiscover --cache FILE`, it also prints a line for each change since. It only reads.
 *
 *   cc -o health health.c $(pkg-config --cflags --libs libibnetdisc)
 *   health [-C adapter] [-P port] [-t timeout_ms] [-y m_key] [cache_file]
 *
 * It exits with 0 if it has printed nothing, with 1 if it has, and with 2 if it could not look.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/ibnetdisc_ext.h>
#include <infiniband/umad.h>

enum { HEALTHY, SICK, CANNOT_LOOK };
enum { LINK_UP = 5 };

static void usage(void)
{
	fputs("usage: health [-C adapter] [-P port] [-t timeout_ms] [-y m_key] [cache_file]\n", stderr);
	exit(CANNOT_LOOK);
}

static uint64_t parse(const char *word, uint64_t limit)
{
	char *rest;

	errno = 0;
	unsigned long long number = strtoull(word, &rest, strncasecmp(word, "0x", 2) ? 10 : 16);
	if (*word < '0' || *word > '9' || *rest || errno || number > limit)
		usage();
	return number;
}

/* Without a link, the local node is all that is found, and there is nothing wrong with that. */
static void require_link(const char *adapter, int number)
{
	umad_port_t port;

	if (umad_get_port(adapter, number, &port) < 0)
		return;
	if (port.phys_state != LINK_UP)
		errx(CANNOT_LOOK, "port %d of %s has no link", port.portnum, port.ca_name);
	umad_release_port(&port);
}

static int print_problems(ibnd_fabric_t *fabric)
{
	struct ibnd_problem *problems;
	int count = ibnd_problems(fabric, &problems);

	if (count < 0)
		err(CANNOT_LOOK, "cannot list the problems");
	for (struct ibnd_problem *problem = problems; problem; problem = problem->next)
		puts(problem->text);
	free(problems);
	return count;
}

static int print_changes(ibnd_fabric_t *earlier, ibnd_fabric_t *fabric)
{
	struct ibnd_change *changes;
	int count = ibnd_diff(earlier, fabric, &changes);

	if (count < 0)
		err(CANNOT_LOOK, "cannot list the changes");
	for (struct ibnd_change *change = changes; change; change = change->next)
		printf("changed: %s\n", change->text);
	free(changes);
	return count;
}

int main(int argc, char **argv)
{
	ibnd_config_t config = { 0 };
	ibnd_fabric_t *earlier = NULL;
	char *adapter = NULL;
	int number = 0, option;

	while ((option = getopt(argc, argv, "C:P:t:y:")) != -1) {
		if (option == 'C')
			adapter = optarg;
		else if (option == 'P')
			number = parse(optarg, INT_MAX);
		else if (option == 't')
			config.timeout_ms = parse(optarg, INT_MAX);
		else if (option == 'y')
			config.mkey = parse(optarg, UINT64_MAX);
		else
			usage();
	}
	if (argc - optind > 1)
		usage();
	/* The library says on stderr what is wrong with a file. */
	if (optind < argc && !(earlier = ibnd_load_fabric(argv[optind], 0)))
		err(CANNOT_LOOK, "cannot load %s", argv[optind]);

	/* From here on, its lines would only repeat ours. */
	ibnd_show_errors(0);
	ibnd_fabric_t *fabric = ibnd_discover_fabric(adapter, number, NULL, &config);
	if (!fabric)
		err(CANNOT_LOOK, "cannot discover the fabric");
	if (!fabric->nodes->next)
		require_link(adapter, number);

	int lines = print_problems(fabric);
	if (earlier)
		lines += print_changes(earlier, fabric);
	ibnd_destroy_fabric(earlier);
	ibnd_destroy_fabric(fabric);
	if (fflush(stdout) || ferror(stdout))
		err(CANNOT_LOOK, "cannot write");
	return lines ? SICK : HEALTHY;
}
