# SPDX-License-Identifier: GPL-2.0

.PHONY: format

# FILES limits it to some files or directories: make format FILES=ctl/base
format:
	find $(or $(FILES),ctl include kernel tests) -type f \( -name '*.[ch]' -o -name '*.cpp' \) \
		-exec clang-format -i {} +
