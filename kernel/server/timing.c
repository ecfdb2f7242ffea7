// SPDX-License-Identifier: GPL-2.0
/*
 * A call that is ready waits for its peer's limits, for room on its own link, or
 * for a thread. The first two have a clock that runs while they hold calls back,
 * so the call only reads those clocks, and the rest of its wait was for a thread.
 */

#include <linux/nfs_fs.h>
#include <linux/sunrpc/svc.h>

#include "core/control/split.h"
#include "server/timing.h"

/*
 * A client gets a report each second while its calls keep coming or one is old.
 * Otherwise a connection that makes a call now and then would triple its messages.
 */
#define BUSY_CALLS 8
#define BUSY_US (USEC_PER_SEC / 4)
#define QUIET_PERIOD (30 * HZ)

void nfsrdma_timing_arrived(struct nfsrdma_server_call *call)
{
	struct nfsrdma_server_conn *sconn = call->sconn;

	call->stage = NFSRDMA_STAGE_READS;
	call->waits = (struct nfsrdma_waits){};
	spin_lock(&sconn->lock);
	list_add_tail(&call->by_age, &sconn->unanswered);
	spin_unlock(&sconn->lock);
}

void nfsrdma_timing_answered(struct nfsrdma_server_call *call)
{
	spin_lock(&call->sconn->lock);
	list_del(&call->by_age);
	spin_unlock(&call->sconn->lock);
}

static u64 limit_clock(const struct nfsrdma_server_conn *sconn, u64 now)
{
	const struct nfsrdma_share_peer *peer = sconn->share.peer;

	return peer->throttled + (peer->is_throttled ? now - peer->since : 0);
}

static u64 link_clock(const struct nfsrdma_server_conn *sconn, u64 now)
{
	return sconn->stalled_ns +
	       (sconn->stalled_since ? now - sconn->stalled_since : 0);
}

void nfsrdma_timing_stalled(struct nfsrdma_server_conn *sconn, bool is_stalled,
			    u64 now)
{
	sconn->stalled_ns = link_clock(sconn, now);
	WRITE_ONCE(sconn->stalled_since, is_stalled ? now : 0);
}

/* Until the call is taken, its waits hold the clocks' readings. */
void nfsrdma_timing_ready(struct nfsrdma_server_call *call, u64 now)
{
	u64 held = min(call->waits.held, now - call->arrived);

	WRITE_ONCE(call->stage, NFSRDMA_STAGE_THREAD);
	call->waits = (struct nfsrdma_waits){
		.held = held,
		.reads = call->header.read_count ? now - call->arrived - held :
						   0,
		.limit = limit_clock(call->sconn, now),
		.link = link_clock(call->sconn, now),
		.thread = now,
	};
}

void nfsrdma_timing_taken(struct nfsrdma_server_call *call, u64 now)
{
	struct nfsrdma_waits *waits = &call->waits;
	u64 left = now - waits->thread;

	waits->limit = min(limit_clock(call->sconn, now) - waits->limit, left);
	left -= waits->limit;
	waits->link = min(link_clock(call->sconn, now) - waits->link, left);
	waits->thread = left - waits->link;
	waits->nfsd = now;
	waits->sleeps = current->nvcsw;
	WRITE_ONCE(call->stage, NFSRDMA_STAGE_NFSD);
}

static void count_us(struct nfsrdma_conn *conn, enum nfsrdma_counter counter,
		     u64 nanoseconds)
{
	if (nanoseconds)
		atomic64_add(DIV_ROUND_CLOSEST_ULL(nanoseconds, NSEC_PER_USEC),
			     &conn->counters[counter]);
}

void nfsrdma_timing_count(struct nfsrdma_server_conn *sconn,
			  const struct nfsrdma_waits *waits)
{
	struct nfsrdma_conn *conn = &sconn->conn;

	nfsrdma_count(conn, SPLIT_RPCS, 1);
	count_us(conn, NFSRDMA_COUNTER_READS_US, waits->reads);
	count_us(conn, NFSRDMA_COUNTER_LIMIT_WAIT_US, waits->limit);
	count_us(conn, NFSRDMA_COUNTER_NETWORK_US, waits->link);
	count_us(conn, NFSRDMA_COUNTER_THREAD_WAIT_US, waits->thread);
	count_us(conn, NFSRDMA_COUNTER_NFSD_US, waits->held + waits->nfsd);
	count_us(conn, NFSRDMA_COUNTER_STORAGE_US,
		 waits->held + (waits->sleeps ? waits->nfsd : 0));
}

/* A long call's own words are not in its receive. */
static const char *operation_of(const struct nfsrdma_server_call *call)
{
	static const char *const nfs3[] = {
		"NULL",	    "GETATTR", "SETATTR",     "LOOKUP", "ACCESS",
		"READLINK", "READ",    "WRITE",	      "CREATE", "MKDIR",
		"SYMLINK",  "MKNOD",   "REMOVE",      "RMDIR",	"RENAME",
		"LINK",	    "READDIR", "READDIRPLUS", "FSSTAT", "FSINFO",
		"PATHCONF", "COMMIT",
	};
	__be32 words[6];

	if (call->verdict ||
	    call->buffer.length - call->header.size < sizeof(words))
		return "";
	nfsrdma_buffer_read(&call->buffer, call->header.size, words,
			    sizeof(words));
	if (be32_to_cpu(words[3]) != NFS_PROGRAM)
		return "";
	if (be32_to_cpu(words[4]) == 4)
		return words[5] ? "COMPOUND" : "NULL";
	return be32_to_cpu(words[5]) < ARRAY_SIZE(nfs3) ?
		       nfs3[be32_to_cpu(words[5])] :
		       "";
}

static enum nfsrdma_stage stage_of(const struct nfsrdma_server_call *call)
{
	const struct nfsrdma_server_conn *sconn = call->sconn;
	enum nfsrdma_stage stage = READ_ONCE(call->stage);

	/* A duplicate is as far as its original. Any recent state will do. */
	if (data_race(call->is_held))
		return NFSRDMA_STAGE_NFSD;
	if (stage != NFSRDMA_STAGE_THREAD)
		return stage;
	/* The scheduler's lock is not worth taking for a hint. */
	if (data_race(sconn->share.peer->is_throttled))
		return NFSRDMA_STAGE_LIMIT;
	return READ_ONCE(sconn->stalled_since) ? NFSRDMA_STAGE_LINK : stage;
}

void nfsrdma_timing_describe(struct nfsrdma_server_conn *sconn,
			     struct nfsrdma_load *load)
{
	const struct nfsrdma_server_call *call;

	/* nfsd's detach waits for the queue to close, so its service is still there. */
	if (READ_ONCE(sconn->conn.phase) != NFSRDMA_STATE_CONNECTED ||
	    !nfsrdma_queue_get(&sconn->queue))
		return;
	/* The number only informs. */
	load->nfsd_threads = data_race(sconn->xprt.xpt_server->sv_nrthreads);
	load->server_cpus = num_online_cpus();

	spin_lock(&sconn->lock);
	call = list_first_entry_or_null(&sconn->unanswered,
					struct nfsrdma_server_call, by_age);
	if (call) {
		load->oldest.stage = stage_of(call);
		load->oldest.xid = call->header.xid;
		load->oldest.age = ktime_sub(ktime_get(), call->arrived);
		strscpy(load->oldest.operation, operation_of(call),
			sizeof(load->oldest.operation));
	}
	spin_unlock(&sconn->lock);
	nfsrdma_queue_put(&sconn->queue);
}

bool nfsrdma_timing_report(struct nfsrdma_server_conn *sconn,
			   struct nfsrdma_report *report)
{
	unsigned long elapsed = jiffies - sconn->reported_at;
	u64 calls = nfsrdma_counted(&sconn->conn, SPLIT_RPCS);
	u64 latency = nfsrdma_counted(&sconn->conn, LATENCY_US);
	struct nfsrdma_load load = {};
	int i;

	nfsrdma_timing_describe(sconn, &load);
	if (calls - sconn->reported_calls <
		    (elapsed < QUIET_PERIOD ? BUSY_CALLS : 1) &&
	    latency - sconn->reported_latency + ktime_to_us(load.oldest.age) <
		    BUSY_US)
		return false;

	for (i = 0; i < NFSRDMA_REPORT_TOTALS; i++)
		report->field[i] =
			atomic64_read(nfsrdma_reported(&sconn->conn, i));
	report->field[NFSRDMA_REPORT_THREADS] = load.nfsd_threads;
	report->field[NFSRDMA_REPORT_CPUS] = load.server_cpus;
	report->field[NFSRDMA_REPORT_OLDEST_XID] = load.oldest.xid;
	report->field[NFSRDMA_REPORT_OLDEST_STAGE] = load.oldest.stage;
	WRITE_ONCE(sconn->reported_at, jiffies);
	sconn->reported_calls = calls;
	sconn->reported_latency = latency;
	return true;
}
