# SPDX-License-Identifier: GPL-2.0
# The entry points; docs/developing.md describes them. Each topic is in mk/.

PREFIX ?= /usr/local

.PHONY: all clean
all: ctl modules

clean:
	rm -rf build

include $(sort $(wildcard mk/*.mk))
