/*
 * The states that a search has yet to visit, least bound first. Those whose bound is that of the
 * last state taken wait on a stack, so the search goes deep and most states never meet the heap.
 * The others are put in order only when the stack is empty, which for a case that fits is never.
 *
 * This is not binaryheap, which holds Datums and cannot grow.
 */
#ifndef EVENTMINE_FRONTIER_H
#define EVENTMINE_FRONTIER_H

#include "base/memory/budget.h"
#include "base/memory/progress.h"

typedef struct SearchState
{
	double bound; /* on the cost of an alignment through it */
	double cost;  /* so far */
	uint32 marking;
	uint32 position;
	uint32 before;        /* the step from which it was reached */
	uint32 transition;    /* that fired on the way from there, or NO_TRANSITION */
	bool must_deviate;    /* the ways to match the next event for nothing have been offered */
	bool follows_silence; /* it was reached by a silent transition */
} SearchState;

/* It starts as zeros and a budget. */
typedef struct Frontier
{
	Budget *budget;
	double bound;
	SearchState *stack;
	SearchState *heap;
	Size stack_count;
	Size heap_count;
	Size ordered_count; /* the rest of the heap's states are as they came */
	Size stack_capacity;
	Size heap_capacity;
} Frontier;

static inline void
frontier_reset(Frontier *frontier)
{
	frontier->bound = 0;
	frontier->stack_count = frontier->heap_count = frontier->ordered_count = 0;
}

static inline bool
frontier_is_before(const SearchState *a, const SearchState *b)
{
	return a->bound < b->bound || (a->bound == b->bound && a->position > b->position);
}

static pg_attribute_always_inline void
frontier_push(Frontier *frontier, SearchState state)
{
	Assert(state.bound >= state.cost);
	if (state.bound <= frontier->bound)
	{
		budget_reserve(frontier->budget, frontier->stack, frontier->stack_capacity,
					   frontier->stack_count + 1);
		frontier->stack[frontier->stack_count++] = state;
		return;
	}
	budget_reserve(frontier->budget, frontier->heap, frontier->heap_capacity,
				   frontier->heap_count + 1);
	frontier->heap[frontier->heap_count++] = state;
}

static inline void
frontier_order(Frontier *frontier)
{
	SearchState *heap = frontier->heap;

	while (frontier->ordered_count < frontier->heap_count)
	{
		Size hole = frontier->ordered_count++;
		SearchState state = heap[hole];

		allow_cancel(hole);
		for (; hole > 0 && frontier_is_before(&state, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
			heap[hole] = heap[(hole - 1) / 2];
		heap[hole] = state;
	}
}

static inline bool
frontier_pop(Frontier *frontier, SearchState *state)
{
	SearchState *heap = frontier->heap;
	Size hole = 0;

	if (frontier->stack_count > 0)
	{
		*state = frontier->stack[--frontier->stack_count];
		return true;
	}
	if (frontier->heap_count == 0)
		return false;
	frontier_order(frontier);
	*state = heap[0];
	frontier->bound = state->bound;

	Size count = frontier->ordered_count = --frontier->heap_count;

	for (Size child = 1; child < count; hole = child, child = 2 * hole + 1)
	{
		child += child + 1 < count && frontier_is_before(&heap[child + 1], &heap[child]);
		if (!frontier_is_before(&heap[child], &heap[count]))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = heap[count];
	return true;
}

#endif
