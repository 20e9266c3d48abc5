/*
 * Puts a batch's runs into execution traces. A trace is a run with its descendants, and has the id
 * of that run, which may have sent no event itself.
 *
 * So when a run's parent becomes known, the trace that bore its id moves into that of the parent.
 */
#ifndef EVENTMINE_RUN_TREE_H
#define EVENTMINE_RUN_TREE_H

#include "store/lineage/batch.h"

typedef struct TreeRun
{
	uint32 ancestor; /* or NO_VALUE. Once stored, it is the run's root, or the run itself. */
	bool is_stored;
	bool gets_parent;
	bool has_trace_row;
	bool may_have_phases; /* stored ones, in the trace that it names */
} TreeRun;

/* A time at which a trace may have stored phases. */
typedef struct TraceInstant
{
	uint32 trace;
	TimestampTz time;
} TraceInstant;

typedef struct RunTree
{
	const char *log;
	LineageBatch *batch;
	TreeRun *runs; /* by their numbers in the batch */
	uint32 run_count;
	Size run_capacity;
	uint64 new_runs;

	TraceInstant *instants; /* it begins with those of the phases that have moved */
	Size instant_count;
	Size instant_capacity;
} RunTree;

/* Stores the runs and their traces. It refuses a second parent, and a cycle. */
extern RunTree *run_tree_store(const char *log, LineageBatch *batch, Oid case_sequence);

extern void run_tree_add_instant(RunTree *tree, uint32 trace, TimestampTz time);

#endif
