# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Loads the whole host-side library.
set -euo pipefail

# shellcheck source=common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
. "$TOP/scripts/lib/apt.sh"
. "$TOP/scripts/lib/arm64.sh"
. "$TOP/scripts/lib/built-kernel.sh"
. "$TOP/scripts/lib/debug-kernel.sh"
. "$TOP/scripts/lib/guests.sh"
. "$TOP/scripts/lib/kernel.sh"
. "$TOP/scripts/lib/modules.sh"
. "$TOP/scripts/lib/options.sh"
. "$TOP/scripts/lib/payload.sh"
. "$TOP/scripts/lib/root.sh"
. "$TOP/scripts/lib/shares.sh"
. "$TOP/scripts/lib/toolchain.sh"
