/*
 * Reads a source as log_spec.h requests, and runs a task on the log that log_columns.h describes.
 */
#ifndef EVENTMINE_ENCODED_LOG_H
#define EVENTMINE_ENCODED_LOG_H

#include "correlate/log/log_columns.h"
#include "correlate/log/log_spec.h"

typedef struct EncodedLogTask
{
	/*
	 * A function that calls encoded_log_serve(). With NULL, workers only help to read the source
	 * and to sort. A worker's `call` begins as encoded_log_serve() was given it.
	 */
	const char *worker_main;

	/*
	 * Collective, and ends with the result in the leader. If the workers run short of memory, what
	 * it allocated is freed and it is called again, so it must begin its output anew.
	 *
	 * Each process has log_task_memory() bytes for it. If they would not all have so much, only the
	 * leader runs it.
	 */
	void (*run)(const EncodedLog *log, void *call);
} EncodedLogTask;

extern void encoded_log_run(const EncodedLogRequest *request, const EncodedLogTask *task,
							void *call, Budget *budget);
extern void encoded_log_serve(shm_toc *toc, const EncodedLogTask *task, void *call);

#endif
