# shellcheck shell=dash
# What the steps of a test can call in the guest.

CABLE=/sys/module/fake_adapter/parameters

add_soft_roce() {
	# libibmad always sends from GID 0, which is the link-local address derived from the MAC.
	# That address must exist and be usable at once, and reaching it needs the loopback device.
	echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
	ip link set lo up
	for n in 0 1; do
		if [ ! -e "/sys/class/net/wire$n" ]; then
			ip link add "wire$n" type dummy
			ip link set "wire$n" address "02:00:00:00:00:1$n"
			ip link set "wire$n" up
		fi
		rdma link add "rxe$n" type rxe netdev "wire$n" || return
	done
}

remove_soft_roce() {
	for device in /sys/class/infiniband/rxe*; do
		[ ! -e "$device" ] || rdma link delete "${device##*/}" || return
	done
}

# Takes the parameters of adapter/module.c.
add_adapters() {
	insmod /fake_adapter.ko "$@"
}

remove_adapters() {
	rmmod fake_adapter
}

# Starts OpenSM on fake1, and waits until the subnet is up. It then sends no SMP of its own.
start_opensm() {
	rm -rf opensm
	mkdir opensm
	printf '%s\n' 'sweep_interval 0' 'force_log_flush TRUE' >opensm/conf
	: >opensm/log
	OSM_CACHE_DIR=opensm OSM_TMP_DIR=opensm \
		opensm -F opensm/conf -f opensm/log --guid 0x0002c90300000020 >opensm/output 2>&1 &
	echo $! >opensm/pid
	until grep -q 'SUBNET UP' opensm/log; do
		kill -0 $! || { cat opensm/output opensm/log && return 1; }
		sleep 0.1
	done
}

# Waits for OpenSM to end, and prints its log.
stop_opensm() {
	read -r pid <opensm/pid
	kill "$pid"
	while [ -e "/proc/$pid/exe" ]; do sleep 0.1; done
	cat opensm/log
}

# losing N COMMAND...: runs a command whose first N SMP replies are lost, and counts its SMPs.
losing() {
	echo "$1" >$CABLE/smp_replies_to_lose
	echo 0 >$CABLE/smp_requests
	shift
	"$@"
	status=$?
	echo "SMPs sent: $(cat $CABLE/smp_requests)"
	echo 0 >$CABLE/smp_replies_to_lose
	return $status
}
