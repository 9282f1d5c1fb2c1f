/* The ib_umad driver. Read, write and ioctl run under the lock, and give a count or -errno. */
#include "internal.h"

static bool logging(void) { return log_fd >= 0 && !script.quiet_; }

static void log_sent(const struct device *d, const struct ib_user_mad_hdr *h, const uint8_t *mad,
		     size_t size)
{
	bool show_tid = script.show_tid_ || is_response(mad);
	bool hide_data = script.hide_get_ && is_smp(mad[1]) && mad[3] == GET;
	char *line;
	size_t length;
	FILE *out = open_memstream(&line, &length);

	fprintf(out, "umad%d sends agent=%u timeout=%u retries=%u lid=%u qp=%u qkey=%x sl=%u "
		"path_bits=%u pkey_index=%u ", d->number, h->id, h->timeout_ms, h->retries,
		be16toh(h->lid), be32toh(h->qpn), be32toh(h->qkey), h->sl, h->path_bits, h->pkey_index);
	if (h->grh_present)
		fprintf(out, "gid=%016lx%016lx gid_index=%u hops=%u class=%u flow=%x ", get(h->gid, 8),
			get(h->gid + 8, 8), h->gid_index, h->hop_limit, h->traffic_class,
			be32toh(h->flow_label));
	for (size_t i = 0; i < size; i++)
		if ((i / 8 == 1 && !show_tid) || (i / 64 == 1 && hide_data))
			fputs("..", out);
		else
			fprintf(out, "%02x", mad[i]);
	fputc('\n', out);
	fclose(out);
	REAL(write)(log_fd, line, length);
	free(line);
}

long device_write(struct device *d, const uint8_t *buffer, size_t count)
{
	struct ib_user_mad_hdr header = { 0 };
	const uint8_t *mad = buffer + header_size(d);
	size_t size = count - header_size(d);
	struct packet *p;

	if (count < header_size(d) + RMPP_HEADER)
		return -EINVAL;
	memcpy(&header, buffer, header_size(d));
	if (header.id >= AGENTS)
		return -EINVAL;
	if (!d->agents[header.id].used || unplugged())
		return -EIO;
	if (script.needs_grh_ && !header.grh_present)
		return -EINVAL;
	if (size > MAD && !(d->agents[header.id].wants.rmpp_version && mad[26] & 1))
		return -EINVAL;
	advance(d, NEVER);
	p = packet(&header, mad, min(size, MAD));
	memset(p->mad + p->size, 0, MAD - p->size);
	if (!is_response(mad)) {
		put(p->mad + 8, 4, d->agents[header.id].high_tid);
		if (outstanding(d, p->mad))
			return free(p), -EINVAL;
	}
	counts.sent++;
	memcpy(last_sent, p->mad, MAD);
	if (logging())
		log_sent(d, &header, mad, size);
	transmit(d, p);
	return count;
}

long device_read(struct device *d, uint8_t *buffer, size_t count)
{
	size_t header = header_size(d);
	struct packet *p;

	if (count < header)
		return -EINVAL;
	if (unplugged())
		return -EIO;
	advance(d, NEVER);
	if (!(p = d->ready))
		return -EAGAIN;
	if (count < header + min(p->size, MAD))
		return -EINVAL;
	if (!p->header.status)
		p->header.length = header + p->size;
	memcpy(buffer, &p->header, header);
	if (count < header + p->size) {
		memcpy(buffer + header, p->mad, MAD);
		return -ENOSPC;
	}
	memcpy(buffer + header, p->mad, p->size);
	count = header + p->size;
	free(unlink_packet(&d->ready));
	if (!d->ready)
		d->ready_end = &d->ready;
	return count;
}

static bool methods_taken(const struct device *d, const struct ib_user_mad_reg_req2 *r)
{
	for (int fd = 0; fd < fd_limit; fd++)
		for (int i = 0; devices[fd] && devices[fd]->number == d->number && i < AGENTS; i++) {
			const struct ib_user_mad_reg_req2 *o = &devices[fd]->agents[i].wants;

			if (devices[fd]->agents[i].used && o->mgmt_class == r->mgmt_class &&
			    o->mgmt_class_version == r->mgmt_class_version && o->oui == r->oui &&
			    (o->method_mask[0] & r->method_mask[0] || o->method_mask[1] & r->method_mask[1]))
				return true;
		}
	return false;
}

static long add_agent(struct device *d, struct ib_user_mad_reg_req2 r, uint32_t *id)
{
	static uint32_t serial;
	int class = r.mgmt_class, i = 0;
	bool rmpp = class == SA || class == 6 || class == 0x10 || class == 0x12 || has_oui(class);

	if (!has_oui(class))
		r.oui = 0;
	while (i < AGENTS && d->agents[i].used)
		i++;
	if (i == AGENTS)
		return -ENOMEM;
	if (r.qpn > 1 || r.rmpp_version > 1 || r.oui >> 24 ||
	    (class && ((class >= 0x50 && class != DIRECT) || is_smp(class) != !r.qpn ||
		       (r.rmpp_version && !rmpp) || (has_oui(class) && !r.oui) || methods_taken(d, &r))))
		return -EINVAL;
	if (r.qpn ? d->smi && script.smi_only_ : !d->smi)
		return -EPROTONOSUPPORT;
	d->agents[i] = (struct agent){ true, 0x100 + serial++, r };
	d->registered = true;
	*id = i;
	if (logging())
		dprintf(log_fd, "umad%d registers agent=%d class=%x version=%u rmpp=%u oui=%x flags=%x "
			"methods=%llx:%llx\n", d->number, i, class, r.mgmt_class_version, r.rmpp_version,
			r.oui, r.flags, r.method_mask[1], r.method_mask[0]);
	return 0;
}

static void cancel_requests(struct device *d, uint32_t agent)
{
	for (struct packet **at = &d->future; *at;)
		if ((*at)->header.id == agent) {
			d->in_flight -= !!(*at)->header.status;
			free(unlink_packet(at));
		} else {
			at = &(*at)->next;
		}
}

long device_ioctl(struct device *d, unsigned request, void *argument)
{
	struct ib_user_mad_reg_req *one = argument;
	struct ib_user_mad_reg_req2 *two = argument, r;
	uint32_t *id = argument;
	bool first = !d->registered;
	long status;

	switch (request) {
	case IB_USER_MAD_ENABLE_PKEY:
		if (script.no_pkey_)
			return -ENOTTY;
		d->pkey_header |= first;
		return first ? 0 : -EINVAL;
	case IB_USER_MAD_REGISTER_AGENT:
		r = (struct ib_user_mad_reg_req2){
			.qpn = one->qpn, .mgmt_class = one->mgmt_class, .oui = get(one->oui, 3),
			.mgmt_class_version = one->mgmt_class_version, .rmpp_version = one->rmpp_version };
		memcpy(r.method_mask, one->method_mask, sizeof(r.method_mask));
		return unplugged() ? -EPIPE : add_agent(d, r, id);
	case IB_USER_MAD_REGISTER_AGENT2:
		if (script.no_register2_)
			return -ENOTTY;
		if (unplugged())
			return -EPIPE;
		if (two->flags & ~IB_USER_MAD_REG_FLAGS_CAP) {
			two->flags = IB_USER_MAD_REG_FLAGS_CAP;
			return -EINVAL;
		}
		status = add_agent(d, *two, id);
		d->pkey_header |= first && !status;
		return status;
	case IB_USER_MAD_UNREGISTER_AGENT:
		if (*id >= AGENTS || !d->agents[*id].used || unplugged())
			return -EINVAL;
		d->agents[*id].used = false;
		cancel_requests(d, *id);
		return 0;
	}
	return -ENOTTY;
}

/* The file dev/infiniband/umadN holds: LID, SM LID, port number, has QP0, port GUID. */
int device_open(const char *file, int number, int flags)
{
	struct device found = { .number = number }, *d;
	int fd = REAL(open)(file, O_RDONLY);
	char text[80] = "";

	COUNT(open);
	if (fd < 0)
		return -1;
	if (REAL(read)(fd, text, sizeof(text) - 1) < 0)
		die("cannot read", file);
	REAL(close)(fd);
	if (script.open_errno_ || unplugged())
		return result(-(script.open_errno_ ?: ENXIO));
	if (sscanf(text, "%u %u %u %u %llx", &found.lid, &found.sm_lid, &found.port, &found.smi,
		   &found.guid) != 5)
		die("cannot parse", file);
	if ((fd = timerfd_create(CLOCK_MONOTONIC, flags & (O_NONBLOCK | O_CLOEXEC))) < 0)
		return -1;
	if (fd >= FDS || !(d = malloc(sizeof(*d))))
		return REAL(close)(fd), result(-EMFILE);
	*d = found;
	d->fd = fd;
	d->ready_end = &d->ready;
	lock();
	devices[fd] = d;
	fd_limit = fd < fd_limit ? fd_limit : fd + 1;
	unlock();
	return fd;
}
