#!/usr/bin/env bash
# Builds, in the folder that is its argument, a small Debian guest that starts a Docker engine, and an image to run there.
# It needs root, debootstrap and mke2fs.
set -euo pipefail
cache=$1
root=$cache/root
rm -rf "$root"
mkdir -p "$cache"

debootstrap --variant=minbase --include=git bookworm "$root"

# No registry can be reached from the guest, so the image is imported from this root, with the Node that runs the tests.
install -D "$(node -p process.execPath)" "$root/usr/local/bin/node"
rm -f "$root"/var/cache/apt/archives/*.deb
tar -C "$root" --exclude=./usr/share/{doc,locale,man} --exclude=./var/lib/apt --exclude=./var/cache -cf "$cache/image.tar" .
rm "$root/usr/local/bin/node"

printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
DEBIAN_FRONTEND=noninteractive chroot "$root" apt-get install -y --no-install-recommends \
  docker.io linux-image-cloud-amd64 iproute2 kmod iptables
chroot "$root" apt-get clean

cat >"$root/start-docker" <<'INIT'
#!/bin/sh
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /run
mkdir -p /dev/pts
mount -t devpts devpts /dev/pts
modprobe -a virtio_net overlay
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2
# dockerd would give a containerd of its own 15 seconds to start, which is too few on a busy machine.
containerd --log-level warn &
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
exec dockerd --containerd /run/containerd/containerd.sock --log-level warn --host tcp://0.0.0.0:2375 --tls=false
INIT
chmod +x "$root/start-docker"

cp "$root"/boot/vmlinuz-* "$cache/kernel"
cp "$root"/boot/initrd.img-* "$cache/initrd"
mke2fs -q -F -t ext4 -d "$root" "$cache/disk.part" 6G
mv "$cache/disk.part" "$cache/disk"
rm -rf "$root"
