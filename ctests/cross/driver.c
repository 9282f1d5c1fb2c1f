/*
 * What the library hands to the ib_umad driver, read as the driver reads it: through the kernel's
 * own header for this architecture. The ioctl, write and read here replace the C library's.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <infiniband/umad_str.h>

/* The kernel's header has these names too. */
#undef IB_IOCTL_MAGIC
#undef IB_USER_MAD_REGISTER_AGENT
#undef IB_USER_MAD_REGISTER_AGENT2
#undef IB_USER_MAD_UNREGISTER_AGENT
#undef IB_USER_MAD_ENABLE_PKEY
#define ib_user_mad kernel_user_mad
#include <rdma/ib_user_mad.h>

#define DEVICE 900
#define AGENT 5
#define METHODS 128
#define LONG_BITS (8 * (int)sizeof(long))
#define CHECK(condition) check(condition, #condition, __LINE__)

static struct ib_user_mad_reg_req first;
static struct ib_user_mad_reg_req2 second;
static int is_old_kernel, checks;
static struct {
    struct ib_user_mad_hdr_old header;
    uint8_t mad[IB_MAD_SIZE];
} sent;

static void check(int holds, const char *text, int line)
{
    checks++;
    if (!holds) {
        printf("driver.c:%d: not so: %s\n", line, text);
        exit(1);
    }
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    __u32 *id = va_arg(arguments, void *);
    va_end(arguments);

    CHECK(fd == DEVICE);
    if (request == IB_USER_MAD_UNREGISTER_AGENT)
        return *id == AGENT ? 0 : -1;
    if (request == IB_USER_MAD_REGISTER_AGENT) {
        memcpy(&first, id, sizeof first);
    } else if (request == IB_USER_MAD_REGISTER_AGENT2 && !is_old_kernel) {
        memcpy(&second, id, sizeof second);
    } else {
        errno = ENOTTY;
        return -1;
    }
    *id = AGENT;
    return 0;
}

ssize_t write(int fd, const void *buffer, size_t size)
{
    CHECK(fd == DEVICE && size == sizeof sent);
    memcpy(&sent, buffer, size);
    return (ssize_t)size;
}

/* The notice that the last send timed out. */
ssize_t read(int fd, void *buffer, size_t size)
{
    size_t length = sizeof sent.header + 24;

    CHECK(fd == DEVICE && size == sizeof sent);
    sent.header.status = ETIMEDOUT;
    memcpy(buffer, &sent, length);
    return (ssize_t)length;
}

/* The first ioctl's mask is a kernel bitmap, which is made of longs. */
static int first_asks_only_for(int method)
{
    unsigned long mask[METHODS / LONG_BITS] = {0};

    mask[method / LONG_BITS] = 1UL << (method % LONG_BITS);
    return memcmp(first.method_mask, mask, sizeof mask) == 0;
}

static void register_by_longs(int method)
{
    long mask[METHODS / LONG_BITS] = {0};
    uint8_t oui[3] = {0x11, 0x22, 0x33};

    mask[method / LONG_BITS] = (long)(1UL << (method % LONG_BITS));
    CHECK(umad_register(DEVICE, IB_SA_CLASS, 2, 1, mask) == AGENT);
    CHECK(first_asks_only_for(method) && first.qpn == 1 && first.mgmt_class == IB_SA_CLASS);
    CHECK(first.mgmt_class_version == 2 && first.rmpp_version == 1);
    CHECK(umad_register_oui(DEVICE, 0x30, 0, oui, mask) == AGENT);
    CHECK(first_asks_only_for(method) && memcmp(first.oui, oui, 3) == 0);
}

static void register_by_words(int method)
{
    struct umad_reg_attr wish = {
        .mgmt_class = 0x31, .mgmt_class_version = 3, .oui = 0x445566, .rmpp_version = 1,
    };
    uint32_t agent = 0;

    wish.method_mask[method / 64] = 1ULL << (method % 64);
    is_old_kernel = 1;
    CHECK(umad_register2(DEVICE, &wish, &agent) == 0 && agent == AGENT);
    CHECK(first_asks_only_for(method) && memcmp(first.oui, "\x44\x55\x66", 3) == 0);

    is_old_kernel = 0;
    wish.flags = UMAD_USER_RMPP;
    CHECK(umad_register2(DEVICE, &wish, &agent) == 0);
    CHECK(memcmp(second.method_mask, wish.method_mask, 16) == 0 && second.oui == 0x445566);
    CHECK(second.qpn == 1 && second.mgmt_class == 0x31 && second.mgmt_class_version == 3);
    CHECK(second.flags == IB_USER_MAD_USER_RMPP && second.rmpp_version == 1);
}

static void send_and_receive(void)
{
    static const uint8_t golden[24] = {
        1, 3, 2, 0x12, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0x35, 0, 0, 0xa1, 0xa2, 0xa3, 0xa4,
    };
    ib_rpc_t rpc = {
        .mgtclass = IB_SA_CLASS, .method = IB_MAD_METHOD_GET_TABLE, .attr = {0x35, 0xa1a2a3a4},
        .trid = 0x0102030405060708, .mask = 0xb1b2b3b4b5b6b7b8,
    };
    ib_portid_t dest = {
        .lid = 0x0102, .qp = 0x030405, .qkey = 0x80010203, .sl = 6, .grh_present = 1,
        .gid = {0xfe, 0x80, [15] = 7},
    };
    const struct ib_user_mad_hdr_old *header = &sent.header;
    void *umad = umad_alloc(1, sizeof sent);
    int length = IB_MAD_SIZE;

    CHECK(umad_size() == sizeof *header);
    CHECK(mad_build_pkt(umad, &rpc, &dest, NULL, NULL) == IB_MAD_SIZE);
    CHECK(umad_get_mad_addr(umad) == &((ib_user_mad_t *)umad)->addr);
    CHECK(umad_send(DEVICE, AGENT, umad, IB_MAD_SIZE, 0x01020304, 9) == 0);
    CHECK(header->id == AGENT && header->timeout_ms == 0x01020304 && header->retries == 9);
    CHECK(be16toh(header->lid) == 0x0102 && be32toh(header->qpn) == 0x030405);
    CHECK(be32toh(header->qkey) == 0x80010203 && header->sl == 6);
    CHECK(header->grh_present && header->hop_limit == 0xff && !memcmp(header->gid, dest.gid, 16));
    CHECK(memcmp(sent.mad, golden, sizeof golden) == 0);
    CHECK(memcmp(sent.mad + 48, "\xb1\xb2\xb3\xb4\xb5\xb6\xb7\xb8", 8) == 0);

    CHECK(umad_recv(DEVICE, umad, &length, 0) == AGENT && length == 24);
    CHECK(umad_status(umad) == ETIMEDOUT);
    CHECK(mad_get_field64(umad_get_mad(umad), 0, IB_MAD_TRID_F) == rpc.trid);
    umad_free(umad);
}

/* Values that C holds in either byte order, through the functions that take each. */
static void convert_values(void)
{
    uint8_t attribute[64] = {[12] = 1, 2, 3, 4, 5, 6, 7, 8};
    uint64_t guid = 0;
    uint32_t small = 0x0102;
    char text[64];

    mad_decode_field(attribute, IB_NODE_GUID_F, &guid);
    CHECK(guid == 0x0102030405060708);
    CHECK(!strcmp(mad_dump_val(IB_NODE_GUID_F, text, sizeof text, &guid), "0x0102030405060708"));
    CHECK(!strcmp(mad_dump_val(IB_PORT_LID_F, text, sizeof text, &small), "258"));
    mad_dump_hex(text, sizeof text, &small, 2);
    CHECK(!strcmp(text, "0x0102"));
    mad_dump_nodedesc(text, sizeof text, "leaf", 64);
    CHECK(!strcmp(text, "leaf"));
    CHECK(!strcmp(umad_attribute_str(IB_SMI_CLASS, htobe16(0x11)), "NodeInfo"));
    CHECK(!strcmp(umad_sa_mad_status_str(htobe16(0x0300)), "No Records"));
}

int main(void)
{
    for (int method = 0; method < METHODS; method++) {
        register_by_longs(method);
        register_by_words(method);
    }
    CHECK(umad_unregister(DEVICE, AGENT) == 0);
    send_and_receive();
    convert_values();
    printf("The driver's view: %d checks hold\n", checks);
    return 0;
}
