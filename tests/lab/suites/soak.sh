# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Mixed load under faults in random order. LAB_SEED repeats an order.

lab full --kernel debug
lab full --kernel debug --provider siw
scenario --timeout 3600 --reload thirty-minutes soak 1800

metadata_load() {
	until [[ -e /tmp/background.stop ]]; do
		mkdir -p /mnt-v3/churn
		ln -sfn "target-$RANDOM" /mnt-v3/churn/link
		cp /tmp/background /mnt-v3/churn/copy
		dd if=/mnt-v3/churn/copy bs=1M iflag=direct status=none | cmp - /tmp/background
		ls -l /mnt-v3/churn >/dev/null
	done
}

# soak SECONDS
soak() {
	local seed=${LAB_SEED:-$RANDOM} end=$((SECONDS + $1)) fault metadata
	local faults=(fault_{disconnect,device,server_device,address,server_address,nfsd_restart}
		'fault_partition '{in,out,both})

	echo "LAB_SEED=$seed"
	RANDOM=$seed
	nfs_mount 4.2
	nfs_mount 3 nolock,nconnect=2 "$SERVER:/export-tmpfs" /mnt-v3
	start_io
	metadata_load &
	metadata=$!
	while ((SECONDS < end)); do
		read -ra fault <<<"${faults[RANDOM % ${#faults[@]}]}"
		echo "${fault[*]}"
		"${fault[@]}"
		await_io
	done
	finish_io
	wait $metadata
}
