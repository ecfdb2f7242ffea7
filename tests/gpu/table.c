// SPDX-License-Identifier: GPL-2.0
/*
 * The table that the transport is given. It shares no header with the client, so
 * that a change to the client's declaration shows. Misuse is a kernel warning,
 * which fails the scenario.
 */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/scatterlist.h>

#include "gpu.h"

#define REGISTER "rpcrdma_register_nvfs_dma_ops"
#define UNREGISTER "rpcrdma_unregister_nvfs_dma_ops"

#define ALL_FEATURES 0x1fULL
#define ANY_DEVICE BIT_ULL(63)

#define MAP_ERROR (-1)
#define MAP_NOT_GPU (-2)

static bool pci_only;
module_param(pci_only, bool, 0644);
MODULE_PARM_DESC(pci_only, "Register exactly the features that nvidia-fs has");

static unsigned long mapped, unmapped, fail_at;
module_param(mapped, ulong, 0444);
MODULE_PARM_DESC(mapped, "Entries mapped so far");
module_param(unmapped, ulong, 0444);
MODULE_PARM_DESC(unmapped, "Entries unmapped so far");
module_param(fail_at, ulong, 0644);
MODULE_PARM_DESC(fail_at,
		 "Map nothing once 'mapped' has reached this; 0 for never");

static bool reenter;
module_param(reenter, bool, 0644);
MODULE_PARM_DESC(reenter,
		 "Once, unregister and register from inside the table");

static bool is_unranked;
module_param_named(unranked, is_unranked, bool, 0644);
MODULE_PARM_DESC(unranked, "Know no adapter's distance, and log each question");

static DEFINE_MUTEX(registration_lock);
static void (*unregister)(void); /* set while the transport may call */

static void check_caller(void)
{
	might_sleep();
	WARN_ONCE(!READ_ONCE(unregister), "called while not registered");
}

static int map_entry(struct device *device, struct scatterlist *sg,
		     enum dma_data_direction direction)
{
	struct gpu_page *page = gpu_page_find(sg_page(sg));

	if (!page)
		return MAP_NOT_GPU;
	if (WARN_ONCE(pci_only, "%s is no PCI device", dev_name(device)) ||
	    WARN_ONCE(sg->offset + sg->length > PAGE_SIZE,
		      "an entry spans GPU memory that is not contiguous") ||
	    (fail_at && mapped >= fail_at))
		return MAP_ERROR;

	/* A soft provider takes a DMA address for a kernel virtual one. */
	sg_dma_address(sg) = (uintptr_t)page_address(page->memory) + sg->offset;
	sg_dma_len(sg) = sg->length;
	page->mappings[direction]++;
	page->devices += (uintptr_t)device;
	page->buffer->users++;
	mapped++;
	return 0;
}

/* As with nvidia-fs, the entries before one that fails stay mapped. */
static int map(struct device *device, struct scatterlist *list, int count,
	       enum dma_data_direction direction, unsigned long attributes)
{
	int i, result, first = MAP_ERROR;
	struct scatterlist *sg;

	check_caller();
	mutex_lock(&gpu_lock);
	for_each_sg(list, sg, count, i) {
		result = map_entry(device, sg, direction);
		first = !i || result == first ? result : MAP_ERROR;
		if (first == MAP_ERROR)
			break;
	}
	mutex_unlock(&gpu_lock);
	return first ?: count;
}

static bool unmap_entry(struct device *device, struct scatterlist *sg,
			enum dma_data_direction direction)
{
	struct gpu_page *page = gpu_page_find(sg_page(sg));

	if (WARN_ONCE(!page || !page->mappings[direction],
		      "an unmap without its map"))
		return false;
	page->mappings[direction]--;
	page->devices -= (uintptr_t)device;
	WARN_ONCE(page->devices && !memchr_inv(page->mappings, 0,
					       sizeof(page->mappings)),
		  "an unmap for another device than its map");
	unmapped++;
	gpu_buffer_put(page->buffer);
	return true;
}

static int unmap(struct device *device, struct scatterlist *list, int count,
		 enum dma_data_direction direction)
{
	struct scatterlist *sg;
	int i, done = 0;

	check_caller();
	mutex_lock(&gpu_lock);
	for_each_sg(list, sg, count, i)
		done += unmap_entry(device, sg, direction);
	mutex_unlock(&gpu_lock);
	return done;
}

static bool is_gpu_page(struct page *page)
{
	check_caller();
	if (unlikely(READ_ONCE(reenter))) {
		WRITE_ONCE(reenter, false);
		gpu_table_unregister();
		gpu_table_register();
	}
	return gpu_page_find(page);
}

static unsigned int gpu_index(struct page *placeholder)
{
	struct gpu_page *page;
	unsigned int gpu;

	check_caller();
	mutex_lock(&gpu_lock);
	page = gpu_page_find(placeholder);
	gpu = page ? page->buffer->gpu : UINT_MAX;
	mutex_unlock(&gpu_lock);
	return gpu;
}

/* GPU N is near the device rdmaN, and equally far from all others. */
static unsigned int device_priority(struct device *device, unsigned int gpu)
{
	char near[16];

	check_caller();
	if (is_unranked) {
		pr_info(KBUILD_MODNAME ": no rank for %s\n", dev_name(device));
		return UINT_MAX;
	}
	snprintf(near, sizeof(near), "rdma%u", gpu);
	return (strcmp(dev_name(device), near) ? 128 : 2) << 16;
}

static struct {
	unsigned long long features;
	void *functions[7];
} table = {
	.functions = { NULL, map, unmap, is_gpu_page, gpu_index,
		       device_priority, NULL },
};

void gpu_table_register(void)
{
	int (*hook)(void *table);

	mutex_lock(&registration_lock);
	hook = unregister ? NULL : __symbol_get(REGISTER);
	if (hook) {
		table.features = ALL_FEATURES | (pci_only ? 0 : ANY_DEVICE);
		WRITE_ONCE(unregister, __symbol_get(UNREGISTER));
		WARN(!unregister || hook(&table), "registering failed");
	}
	mutex_unlock(&registration_lock);
}

void gpu_table_unregister(void)
{
	mutex_lock(&registration_lock);
	if (unregister) {
		unregister();
		WRITE_ONCE(unregister, NULL);
		WARN(mapped != unmapped, "unregistered with %lu entries mapped",
		     mapped - unmapped);
		__symbol_put(UNREGISTER);
		__symbol_put(REGISTER);
	}
	mutex_unlock(&registration_lock);
}

/*
 * nvidia-fs does not unregister when it is unloaded. It also keeps its hold on the
 * transport, which here would spoil the scenarios that follow.
 */
void gpu_table_abandon(void)
{
	if (unregister) {
		__symbol_put(UNREGISTER);
		__symbol_put(REGISTER);
	}
}

static int withdraw_set(const char *value, const struct kernel_param *param)
{
	gpu_table_unregister();
	return 0;
}

static const struct kernel_param_ops withdraw_ops = {
	.set = withdraw_set,
};
module_param_cb(withdraw, &withdraw_ops, NULL, 0200);
MODULE_PARM_DESC(withdraw, "Unregister now, though buffers are in use");
