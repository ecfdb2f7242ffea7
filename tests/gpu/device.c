// SPDX-License-Identifier: GPL-2.0
/*
 * Test-only: stands in for nvidia-fs and a GPU, on the soft RDMA providers.
 *
 * An open file of /dev/nfsrdma-gpu is one buffer. Its first mmap() makes the
 * buffer and gives the placeholders; the offset, in pages, is the number of the
 * GPU. Any later mmap() gives the memory that they stand for.
 *
 * Like nvidia-fs, it looks for the transport at each open, and unregisters when
 * the last file closes, unless a mapping still holds a buffer.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "gpu.h"

static DEFINE_MUTEX(files_lock);
static unsigned int file_count;

static int gpu_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	mutex_lock(&files_lock);
	file_count++;
	gpu_table_register();
	mutex_unlock(&files_lock);
	return 0;
}

static int gpu_release(struct inode *inode, struct file *file)
{
	mutex_lock(&gpu_lock);
	if (file->private_data)
		gpu_buffer_put(file->private_data);
	mutex_unlock(&gpu_lock);

	mutex_lock(&files_lock);
	if (!--file_count && !gpu_buffers_exist())
		gpu_table_unregister();
	mutex_unlock(&files_lock);
	return 0;
}

static int gpu_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct gpu_buffer *buffer;
	unsigned long i;
	bool is_first;
	int error = 0;

	mutex_lock(&gpu_lock);
	is_first = !file->private_data;
	if (is_first)
		file->private_data =
			gpu_buffer_create(vma_pages(vma), vma->vm_pgoff);
	buffer = file->private_data;
	mutex_unlock(&gpu_lock);

	if (!buffer)
		return -ENOMEM;
	if (vma_pages(vma) > buffer->page_count)
		return -EINVAL;
	for (i = 0; !error && i < vma_pages(vma); i++)
		error = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
				       is_first ? buffer->pages[i].placeholder :
						  buffer->pages[i].memory);
	return error;
}

static const struct file_operations gpu_operations = {
	.owner = THIS_MODULE,
	.open = gpu_open,
	.release = gpu_release,
	.mmap = gpu_mmap,
};

static struct miscdevice gpu_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "nfsrdma-gpu",
	.fops = &gpu_operations,
};

static int __init gpu_init(void)
{
	return misc_register(&gpu_device);
}
module_init(gpu_init);

static void __exit gpu_exit(void)
{
	misc_deregister(&gpu_device);
	gpu_table_abandon();
	WARN(gpu_buffers_exist(), "a buffer is still mapped");
}
module_exit(gpu_exit);

MODULE_DESCRIPTION("A stand-in for nvidia-fs, for tests");
MODULE_LICENSE("GPL");
