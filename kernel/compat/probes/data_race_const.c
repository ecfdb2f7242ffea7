// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>

int probe(const int *value)
{
	return data_race(*value); /* never runs */
}
