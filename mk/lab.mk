# SPDX-License-Identifier: GPL-2.0

.PHONY: programs

# What the guests find on their PATH.
programs: $(basename $(notdir $(wildcard mk/ctl.mk mk/peer.mk)))
