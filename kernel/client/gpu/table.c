// SPDX-License-Identifier: GPL-2.0
/*
 * The life of nvidia-fs's table. Three counts keep it, from the longest-lived:
 *
 * key_users  the registration and each RPC on GPU memory. Such an RPC must keep
 *            the CPU off its pages even when the table has gone.
 * callers    those who are inside the table's functions.
 * mappings   the registration and each list that is mapped, since only the table
 *            can unmap it.
 */

#include <linux/module.h>
#include <linux/pci.h>
#include <linux/percpu-refcount.h>
#include <linux/sched/mm.h>

#include "client/gpu/nvidia_fs.h"
#include "client/gpu/table.h"

#define NEEDED_FEATURES (NVIDIA_FS_MAPS | NVIDIA_FS_KNOWS_PAGES)

#define CALLERS_LIMIT (10 * HZ)

DEFINE_STATIC_KEY_FALSE(nfsrdma_gpu_key);

static DEFINE_MUTEX(registration_lock);
static DEFINE_MUTEX(key_lock);
static DECLARE_WAIT_QUEUE_HEAD(idle);
static const struct nvidia_fs_table *table;
static struct percpu_ref callers;
static atomic_t key_users, mappings;

static bool is_registered;
module_param_named(gpudirect, is_registered, bool, 0444);
MODULE_PARM_DESC(gpudirect,
		 "Shows whether nvidia-fs is registered; not a setting");

/* nfsrdma_gpu_release() leaves this to a worker, since it waits for every CPU. */
static void update_key(struct work_struct *work)
{
	mutex_lock(&key_lock);
	if (atomic_read(&key_users))
		static_branch_enable(&nfsrdma_gpu_key);
	else
		static_branch_disable(&nfsrdma_gpu_key);
	mutex_unlock(&key_lock);
}

static DECLARE_WORK(key_work, update_key);

/* Undoes a nfsrdma_gpu_claim() that found GPU pages. */
void nfsrdma_gpu_release(void)
{
	if (atomic_dec_and_test(&key_users))
		schedule_work(&key_work);
}

static bool enter(void)
{
	if (!percpu_ref_tryget_live(&callers))
		return false;
	smp_rmb(); /* the table was set before percpu_ref_resurrect() */
	return true;
}

static void leave(void)
{
	percpu_ref_put(&callers);
}

static void callers_left(struct percpu_ref *ref)
{
	wake_up_all(&idle);
}

/**
 * rpcrdma_register_nvfs_dma_ops - start to recognise and map GPU memory
 * @offered: valid until rpcrdma_unregister_nvfs_dma_ops() returns
 *
 * Context: May sleep.
 * Return: 0, -EOPNOTSUPP if @offered lacks a function that is needed, or -EBUSY
 * if another table is in use.
 */
int rpcrdma_register_nvfs_dma_ops(struct nvidia_fs_table *offered)
{
	int err = -EBUSY;

	if (!offered ||
	    (offered->features & NEEDED_FEATURES) != NEEDED_FEATURES)
		return -EOPNOTSUPP;

	mutex_lock(&registration_lock);
	/* A caller can have outlasted the wait in unregister(). */
	if (!is_registered &&
	    (offered == table || percpu_ref_is_zero(&callers))) {
		table = offered;
		atomic_set(&mappings, 1);
		atomic_inc(&key_users);
		update_key(NULL);
		WRITE_ONCE(is_registered, true);
		percpu_ref_resurrect(&callers);
		err = 0;
	}
	mutex_unlock(&registration_lock);
	return err;
}
EXPORT_SYMBOL_GPL(rpcrdma_register_nvfs_dma_ops);

/*
 * If a killed program's buffer loses its last reference inside one of the table's
 * functions, nvidia-fs unregisters from there, or waits there for a lock that our
 * caller holds. So the wait for callers has a limit, far above what one can need.
 */
static void unregister(void)
{
	lockdep_assert_held(&registration_lock);
	if (!is_registered)
		return;
	WRITE_ONCE(is_registered, false);
	atomic_dec(&mappings);
	wait_event_idle(idle, !atomic_read(&mappings));
	percpu_ref_kill(&callers);
	wait_event_timeout(idle, percpu_ref_is_zero(&callers), CALLERS_LIMIT);
	nfsrdma_gpu_release();
}

/**
 * rpcrdma_unregister_nvfs_dma_ops - stop using the table
 *
 * RPCs whose GPU memory is mapped run until their reply or the end of their
 * connection, and this waits for them. Other RPCs on GPU memory fail.
 *
 * Context: May sleep.
 */
void rpcrdma_unregister_nvfs_dma_ops(void)
{
	mutex_lock(&registration_lock);
	unregister();
	mutex_unlock(&registration_lock);
}
EXPORT_SYMBOL_GPL(rpcrdma_unregister_nvfs_dma_ops);

/*
 * nvidia-fs stays registered if its last buffer went with an unmap, and does not
 * unregister when it is unloaded. Its memory is freed only after this returns.
 */
static int module_changed(struct notifier_block *block, unsigned long state,
			  void *module)
{
	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&registration_lock);
	if (table && within_module((unsigned long)table, module)) {
		unregister();
		wait_event_idle(idle, percpu_ref_is_zero(&callers));
		table = NULL;
	}
	mutex_unlock(&registration_lock);
	return NOTIFY_DONE;
}

static struct notifier_block module_watch = { .notifier_call = module_changed };

/**
 * nfsrdma_gpu_claim - find what kind of memory an RPC's data is in
 * @pages: the data's pages
 * @count: at least 1
 *
 * Ordinary I/O pays for one question to the table. After that only a page without
 * a mapping could make a mixture.
 *
 * Context: May sleep.
 * Return: The kind. After NFSRDMA_GPU_PAGES, nfsrdma_gpu_in_use() stays true until
 * the caller's nfsrdma_gpu_release().
 */
enum nfsrdma_page_kind nfsrdma_gpu_claim(struct page **pages,
					 unsigned int count)
{
	struct page **end = pages + count;
	bool is_gpu;

	if (!enter())
		return NFSRDMA_HOST_PAGES;
	is_gpu = table->is_placeholder(*pages++);
	if (is_gpu)
		while (pages < end && table->is_placeholder(*pages))
			pages++;
	else
		while (pages < end && (READ_ONCE((*pages)->mapping) ||
				       !table->is_placeholder(*pages)))
			pages++;
	if (is_gpu && pages == end)
		atomic_inc(&key_users);
	leave();

	if (pages < end)
		return NFSRDMA_MIXED_PAGES;
	return is_gpu ? NFSRDMA_GPU_PAGES : NFSRDMA_HOST_PAGES;
}

/* NULL if the table cannot be trusted with @device. */
static struct device *device_for_table(struct ib_device *device)
{
	if (table->features & NVIDIA_FS_TAKES_ANY_DEVICE)
		return &device->dev;
	if (device->dma_device && dev_is_pci(device->dma_device))
		return device->dma_device;
	return NULL;
}

static void unmap_entries(struct device *device, struct scatterlist *list,
			  unsigned int count, enum dma_data_direction direction)
{
	while (count--)
		table->unmap(device, list++, 1, direction);
}

/* One entry at a time, or nobody would know which to unmap after a failure. */
static int map_entries(struct device *device, struct scatterlist *list,
		       unsigned int count, enum dma_data_direction direction)
{
	unsigned int done = 0;

	if (!device)
		return -ENODEV;
	if (!READ_ONCE(is_registered))
		return -ESHUTDOWN;
	while (done < count && table->map(device, &list[done], 1, direction,
					  DMA_ATTR_NO_WARN) == 1)
		done++;
	if (done == count && atomic_inc_not_zero(&mappings))
		return 0;
	unmap_entries(device, list, done, direction);
	return done == count ? -ESHUTDOWN : -EFAULT;
}

/**
 * nfsrdma_gpu_map - map the GPU memory that placeholders stand for
 * @device: the adapter
 * @list: an array, with no entry longer than its page
 * @count: the number of entries
 * @direction: as for ib_dma_map_sg()
 *
 * Context: May sleep.
 * Return: 0; -ENODEV if @device is no PCI adapter; -ESHUTDOWN if the table has
 * gone or is going; -EFAULT if it refuses, or no longer knows the pages.
 */
int nfsrdma_gpu_map(struct ib_device *device, struct scatterlist *list,
		    unsigned int count, enum dma_data_direction direction)
{
	unsigned int flags;
	int err;

	if (!enter())
		return -ESHUTDOWN;
	/* nvidia-fs allocates, and writeback may be waiting for this sender. */
	flags = memalloc_noio_save();
	err = map_entries(device_for_table(device), list, count, direction);
	memalloc_noio_restore(flags);
	leave();
	return err;
}

/* Undoes nfsrdma_gpu_map(), whose count has kept the table. */
void nfsrdma_gpu_unmap(struct ib_device *device, struct scatterlist *list,
		       unsigned int count, enum dma_data_direction direction)
{
	percpu_ref_get(&callers);
	/* First, since this unmap may wait for a lock that unregister()'s caller holds. */
	if (atomic_dec_and_test(&mappings))
		wake_up_all(&idle);
	unmap_entries(device_for_table(device), list, count, direction);
	leave();
}

unsigned int nfsrdma_gpu_of(struct page *page)
{
	unsigned int gpu = NFSRDMA_GPU_UNKNOWN;

	if (READ_ONCE(page->mapping) || !enter())
		return gpu;
	if (table->features & NVIDIA_FS_RANKS && table->is_placeholder(page))
		gpu = table->gpu_of(page);
	leave();
	return gpu;
}

unsigned int nfsrdma_gpu_rank(struct ib_device *device, unsigned int gpu)
{
	unsigned int rank = NFSRDMA_GPU_UNKNOWN;

	if (!enter())
		return rank;
	if (table->features & NVIDIA_FS_RANKS && device_for_table(device))
		rank = table->rank(device_for_table(device), gpu);
	leave();
	return rank;
}

int nfsrdma_gpu_init(void)
{
	int err = percpu_ref_init(&callers, callers_left, PERCPU_REF_INIT_DEAD,
				  GFP_KERNEL);

	if (err)
		return err;
	is_registered = false; /* whatever modprobe was told */
	err = register_module_notifier(&module_watch);
	if (err)
		percpu_ref_exit(&callers);
	return err;
}

void nfsrdma_gpu_exit(void)
{
	unregister_module_notifier(&module_watch);
	cancel_work_sync(&key_work);
	rcu_barrier(); /* callers_left() may run as an RCU callback */
	percpu_ref_exit(&callers);
}
