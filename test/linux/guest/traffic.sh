# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash
# Pings and TCP through each port, before and after a restart.
# shellcheck source=test/linux/guest/common.sh
. /guest/common.sh

listens() {
	far ss -Hltn | grep -q :5001
}

transfer() {
	far /busybox nc -l -p 5001 -e /busybox dd of=/run/received &
	eventually listens
	/busybox nc "$1" 5001 </run/sent
	wait
	echo "received $(sha256sum </run/received)"
}

head -c 2000000 /dev/urandom >/run/sent
echo "sent $(sha256sum </run/sent)"
for port in $PORTS; do
	near_up "$port"
	far_up "$port"
done
for port in $PORTS; do
	ping -q -A -c 1000 -s 1400 "10.0.$port.2"
	transfer "10.0.$port.2"
	ip link set "near$port" down
	ip link set "near$port" up
	eventually has_link "near$port"
	ping -q -A -c 10 -s 16 "10.0.$port.2"
done
