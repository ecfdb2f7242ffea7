// SPDX-License-Identifier: GPL-2.0
/* Buffers: for each page of "GPU memory", a placeholder that is full of poison. */
#include <linux/slab.h>
#include <linux/xarray.h>

#include "gpu.h"

DEFINE_MUTEX(gpu_lock);
static DEFINE_XARRAY(placeholders); /* by page frame */

static bool create_page(struct gpu_page *page)
{
	page->placeholder = alloc_page(GFP_KERNEL);
	if (!page->placeholder)
		return false;
	memset(page_address(page->placeholder), GPU_POISON, PAGE_SIZE);
	return !xa_insert(&placeholders, page_to_pfn(page->placeholder), page,
			  GFP_KERNEL);
}

struct gpu_buffer *gpu_buffer_create(unsigned int page_count, unsigned int gpu)
{
	struct gpu_buffer *buffer =
		kvzalloc(struct_size(buffer, pages, page_count), GFP_KERNEL);
	bool is_whole = true;
	unsigned int i;

	lockdep_assert_held(&gpu_lock);
	if (!buffer)
		return NULL;
	buffer->users = 1;
	buffer->gpu = gpu;
	buffer->page_count = page_count;
	/* In opposite orders, so that adjacent placeholders mislead. */
	for (i = 0; is_whole && i < page_count; i++) {
		buffer->pages[i].buffer = buffer;
		is_whole = create_page(&buffer->pages[i]);
	}
	while (is_whole && i--) {
		buffer->pages[i].memory = alloc_page(GFP_KERNEL | __GFP_ZERO);
		is_whole = buffer->pages[i].memory;
	}
	if (is_whole)
		return buffer;
	gpu_buffer_put(buffer);
	return NULL;
}

void gpu_buffer_put(struct gpu_buffer *buffer)
{
	struct gpu_page *page;

	lockdep_assert_held(&gpu_lock);
	if (--buffer->users)
		return;
	for (page = buffer->pages;
	     page < buffer->pages + buffer->page_count && page->placeholder;
	     page++) {
		xa_erase(&placeholders, page_to_pfn(page->placeholder));
		put_page(page->placeholder);
		if (page->memory)
			put_page(page->memory);
	}
	kvfree(buffer);
}

bool gpu_buffers_exist(void)
{
	return !xa_empty(&placeholders);
}

/* Without gpu_lock the result is only good for comparing with NULL. */
struct gpu_page *gpu_page_find(struct page *placeholder)
{
	if (placeholder->mapping)
		return NULL;
	return xa_load(&placeholders, page_to_pfn(placeholder));
}
