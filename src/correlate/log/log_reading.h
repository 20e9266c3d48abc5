/*
 * Reads a source into an encoded log, on all the processes of a call. log_reading.c has the steps.
 */
#ifndef EVENTMINE_LOG_READING_H
#define EVENTMINE_LOG_READING_H

#include "correlate/log/log_columns.h"
#include "correlate/log/log_spec.h"

/*
 * Collective. It leaves the log's store unopened, and its overlaps and its places with the leader.
 * Returns the encoder, which still has the attributes. The driver must last as long as the log.
 */
extern Encoder *log_read(const Driver *driver, const LogSpec *spec, EncodedLog *log);

/* About what a task takes in each process. */
static inline Size
log_task_memory(const EncodedLog *log, const LogSpec *spec)
{
	/* A task that workers share is a search, which holds the instances of several rules. */
	Size for_each_event = spec->task_is_shared ? 40 : 24;

	return log->events * for_each_event + (Size) log->id_count * sizeof(uint32) +
		   (Size) 2 * 1024 * 1024;
}

#endif
