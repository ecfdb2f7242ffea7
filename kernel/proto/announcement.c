// SPDX-License-Identifier: GPL-2.0
/* A server's list of its addresses, on the wire. */

#include <nfsrdma/announcement.h>

#include "bytes.h"

#define PORT_ID_MASK 0x7fffffffU

void nfsrdma_announcement_encode(
	const struct nfsrdma_announcement *announcement, void *message)
{
	__u8 *start = message;
	__u32 i;

	nfsrdma_encode_own(start, NFSRDMA_ANNOUNCE);
	store32(start + NFSRDMA_HEADER_MIN, announcement->count);
	for (i = 0; i < announcement->count; i++) {
		const struct nfsrdma_announced *entry = &announcement->list[i];
		__u8 *p = start + NFSRDMA_ANNOUNCEMENT_SIZE((size_t)i);

		memcpy(p, entry->address.bytes, sizeof(entry->address.bytes));
		store32(p + 16, entry->port.id);
		store32(p + 20, entry->port.speed);
		store32(p + 24, entry->port.fabric);
	}
}
NFSRDMA_EXPORT(nfsrdma_announcement_encode);

bool nfsrdma_announcement_decode(struct nfsrdma_announcement *announcement,
				 const void *message, __u32 length,
				 __u32 address_length)
{
	const __u8 *start = message;
	__u32 i, count;

	if (length < NFSRDMA_ANNOUNCEMENT_SIZE(0))
		return false;
	count = load32(start + NFSRDMA_HEADER_MIN);
	if (count > NFSRDMA_MAX_ANNOUNCED ||
	    length < NFSRDMA_ANNOUNCEMENT_SIZE(count))
		return false;

	memset(announcement, 0, sizeof(*announcement));
	announcement->count = count;
	for (i = 0; i < count; i++) {
		struct nfsrdma_announced *entry = &announcement->list[i];
		const __u8 *p = start + NFSRDMA_ANNOUNCEMENT_SIZE((size_t)i);

		entry->address.length = address_length;
		memcpy(entry->address.bytes, p, address_length);
		entry->port.id = load32(p + 16) & PORT_ID_MASK;
		entry->port.speed = load32(p + 20);
		entry->port.fabric = load32(p + 24);
	}
	return true;
}
NFSRDMA_EXPORT(nfsrdma_announcement_decode);
