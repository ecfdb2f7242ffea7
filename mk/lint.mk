# SPDX-License-Identifier: GPL-2.0
# FILES narrows both targets to some files or directories.

.PHONY: lint format

lint:
	FILES='$(FILES)' scripts/lint

format:
	find $(or $(FILES),ctl include kernel tests) -type f \( -name '*.[ch]' -o -name '*.cpp' \) \
		-exec clang-format -i {} +
