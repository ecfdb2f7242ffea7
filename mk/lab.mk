# SPDX-License-Identifier: GPL-2.0
# Targets that boot guests. They install the Debian packages they lack.

.PHONY: programs demo test test-full bench

# What the guests find on their PATH.
programs: ctl peer

demo:
	@LAB_PROGRAMS=ctl scripts/lab run scripts/demo

test:
	@tests/lab/run

test-full:
	@scripts/setup test-full
	@tests/lab/run --full

bench:
	@scripts/bench
