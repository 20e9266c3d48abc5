#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "model/align/endings.h"

typedef enum EndingVerdict
{
	ENDING_UNKNOWN,
	ENDING_REACHABLE,
	ENDING_NOT_FOUND /* which during a search may mean not yet */
} EndingVerdict;

typedef struct EndingStep
{
	uint32 marking;
	uint32 before;
} EndingStep;

Endings
endings_begin(Successors *successors)
{
	return (Endings){.successors = successors, .frontier.budget = successors->budget};
}

static uint8 *
verdict_of(Endings *endings, uint32 marking)
{
	Size known = endings->verdict_capacity;

	if (marking >= known)
	{
		budget_reserve(endings->frontier.budget, endings->verdicts, endings->verdict_capacity,
					   marking + 1);
		memset(endings->verdicts + known, ENDING_UNKNOWN, endings->verdict_capacity - known);
	}
	return &endings->verdicts[marking];
}

static void
offer_marking(Endings *endings, SearchState state)
{
	const Successors *successors = endings->successors;

	state.bound = state.cost + estimate_to_end(successors->estimate,
											   successors_states(successors, state.marking));
	if (!isinf(state.bound))
		frontier_push(&endings->frontier, state);
}

/* Returns whether the last step's marking is final, or is known to lead to one that is. */
static bool
search_for_end(Endings *endings)
{
	const CostedNet *net = endings->successors->net;

	for (SearchState state; frontier_pop(&endings->frontier, &state);)
	{
		uint8 *verdict = verdict_of(endings, state.marking);

		CHECK_FOR_INTERRUPTS();
		if (*verdict == ENDING_NOT_FOUND)
			continue;

		uint32 step = endings->step_count++;

		budget_reserve(endings->frontier.budget, endings->steps, endings->step_capacity, step + 1);
		endings->steps[step] = (EndingStep){state.marking, state.before};
		if (*verdict == ENDING_REACHABLE)
			return true;
		*verdict = ENDING_NOT_FOUND;

		SuccessorList next = successors_of(endings->successors, state.marking, END_OF_TRACE);

		if (next.is_final)
			return true;
		for (uint32 i = next.count; i-- > 0;)
			offer_marking(endings, (SearchState){.cost = state.cost +
														 missing_cost(net, next.items[i].activity),
												 .marking = next.items[i].marking,
												 .before = step});
	}
	return false;
}

/* If there is no end, there is none from any marking that was visited. */
bool
endings_can_end(Endings *endings, uint32 marking)
{
	if (*verdict_of(endings, marking) != ENDING_UNKNOWN)
		return endings->verdicts[marking] == ENDING_REACHABLE;
	frontier_reset(&endings->frontier);
	endings->step_count = 0;
	offer_marking(endings, (SearchState){.marking = marking});
	if (!search_for_end(endings))
		return false;
	for (uint32 step = 1; step < endings->step_count; step++)
		endings->verdicts[endings->steps[step].marking] = ENDING_UNKNOWN;
	for (uint32 step = endings->step_count - 1; step > 0; step = endings->steps[step].before)
		endings->verdicts[endings->steps[step].marking] = ENDING_REACHABLE;
	endings->verdicts[marking] = ENDING_REACHABLE;
	return true;
}
