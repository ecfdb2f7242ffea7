/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The values of the keys that take a list. They are too large to copy with the
 * other settings, so they are shared and never change. The key's entry in
 * nfsrdma_settings is a digest of the list, 0 for none, or NFSRDMA_ADDRS_AUTO.
 */
#ifndef NFSRDMA_CORE_ADDRS_H
#define NFSRDMA_CORE_ADDRS_H

#include <linux/refcount.h>
#include <linux/slab.h>
#include <nfsrdma/ip.h>
#include <nfsrdma/keys.h>

/* An address, a subnet, or a pattern for names. Unused bytes are zero. */
struct nfsrdma_addr {
	struct nfsrdma_ip ip;
	u32 prefix_length;
	char pattern[NFSRDMA_MAX_NAME + 1];
};

struct nfsrdma_addr_list {
	refcount_t refs;
	unsigned int count;
	struct nfsrdma_addr entries[];
};

enum nfsrdma_list {
	NFSRDMA_LOCAL_ADDRS,
	NFSRDMA_REMOTE_ADDRS,
	NFSRDMA_WITHHELD_ADDRS,
	NFSRDMA_LISTS
};

/* NULL is an empty list. */
struct nfsrdma_lists {
	struct nfsrdma_addr_list *of[NFSRDMA_LISTS];
};

static inline enum nfsrdma_key nfsrdma_list_key(enum nfsrdma_list list)
{
	if (list == NFSRDMA_LOCAL_ADDRS)
		return NFSRDMA_KEY_LOCAL_ADDRS;
	return list == NFSRDMA_REMOTE_ADDRS ? NFSRDMA_KEY_REMOTE_ADDRS :
					      NFSRDMA_KEY_WITHHOLD_ADDRS;
}

/* NFSRDMA_LISTS if @key takes no list. */
static inline enum nfsrdma_list nfsrdma_list_of(unsigned int key)
{
	enum nfsrdma_list list = 0;

	while (list < NFSRDMA_LISTS && nfsrdma_list_key(list) != key)
		list++;
	return list;
}

static inline bool nfsrdma_addr_is_single(const struct nfsrdma_addr *addr)
{
	return addr->ip.length &&
	       addr->prefix_length == addr->ip.length * BITS_PER_BYTE;
}

/* Make *@slot a reference to @list, and drop the one that it was. Does not sleep. */
static inline void nfsrdma_list_assign(struct nfsrdma_addr_list **slot,
				       struct nfsrdma_addr_list *list)
{
	if (list)
		refcount_inc(&list->refs);
	if (*slot && refcount_dec_and_test(&(*slot)->refs))
		kfree(*slot);
	*slot = list;
}

/* With no @from, @to only drops its references. */
static inline void nfsrdma_lists_assign(struct nfsrdma_lists *to,
					const struct nfsrdma_lists *from)
{
	enum nfsrdma_list list;

	for (list = 0; list < NFSRDMA_LISTS; list++)
		nfsrdma_list_assign(&to->of[list],
				    from ? from->of[list] : NULL);
}

#endif /* NFSRDMA_CORE_ADDRS_H */
