/*
 * Counts how far the cases get through some activities in order.
 *
 * A fold by cases (traces.h) hands each case to one process, which keeps the events that are steps
 * and finds the case's best way through them (funnel_way.h). The waits on that way are ranked by
 * step as dfg() ranks those of an edge (exact_waits.h), so the medians are exact at any size.
 */
#ifndef EVENTMINE_FUNNEL_H
#define EVENTMINE_FUNNEL_H

#include "engine/cases/traces.h"
#include "process/funnel/funnel_way.h"

#define MAX_FUNNEL_STEPS 1000

typedef struct FunnelRow
{
	Value activity;
	bool is_absent; /* no event has the activity */
	uint64 cases;
	bool has_wait;
	int64 median_wait;
} FunnelRow;

/* The arguments of a job whose request wants cases with their events and times. */
extern StringInfoData funnel_arguments(const Value *steps, int count, int64 window);

/* Collective. Returns a row for each step. */
extern FunnelRow *funnel_of_traces(Traces *traces, uint32 *count);

#endif
