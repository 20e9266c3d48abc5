/*
 * The graph of a source.
 */
#ifndef EVENTMINE_GRAPH_FOLD_H
#define EVENTMINE_GRAPH_FOLD_H

#include "engine/cases/traces.h"
#include "process/graph/graph.h"

/*
 * Collective. Each process counts the cases that it folds, and the leader then adds the others'
 * graphs to its own. The graph has the Traces' numbers for its activities.
 *
 * If `waits` is not NULL, it also gets each edge's waits, as rows whose key is the edge's two
 * numbers and whose body is an array.
 */
extern Graph *graph_of_traces(Traces *traces, GraphDetail detail, Batches *waits);

/* The same, for a caller that wants each case too. Only add_case and state count in its sink. */
extern Graph *graph_of_traces_with(Traces *traces, GraphDetail detail, Batches *waits,
								   TraceSink cases);

/* Adds these waits to the batches, as one row of the form that graph_of_traces() describes. */
extern void graph_batch_waits(Batches *batches, const Waits *waits);

#endif
