/*
 * The exact percentiles of each edge's waits, for dfg() and funnel().
 *
 * A percentile needs all the waits of its edge in one place. So while the cases are folded, their
 * waits go into batches by edge, as runs of bare numbers, in memory and past that in a temporary
 * file. The processes then claim those batches and rank each edge's waits (wait_ranks.h).
 */
#ifndef EVENTMINE_EXACT_WAITS_H
#define EVENTMINE_EXACT_WAITS_H

#include "process/graph/graph_fold.h"

typedef struct RankedEdge
{
	uint32 ends[2];
	DurationPercentiles percentiles;
} RankedEdge;

/* Returns the batches that graph_of_traces() or graph_batch_waits() is to fill. */
extern Batches *exact_waits_begin(const Traces *traces);

/* Collective. It frees the batches, and returns the edges that have a wait, in no order. */
extern RankedEdge *exact_waits_list(const Traces *traces, Batches *waits, Size *count);

/* The same, but only the leader gets a result, with percentiles for each of its graph's edges. */
extern DurationPercentiles *exact_waits_rank(const Traces *traces, Batches *waits, Graph *graph);

#endif
