/*
 * Says whether the net can reach a final marking from a given one. In a sound net it always can,
 * but a net may have dead ends that no S-component sees.
 *
 * It is the search for the cheapest run from there, which the estimate leads straight through
 * parallel branches and past loops. The answers are kept, and an earlier one cuts a search short.
 */
#ifndef EVENTMINE_ENDINGS_H
#define EVENTMINE_ENDINGS_H

#include "model/align/frontier.h"
#include "model/align/successors.h"

typedef struct Endings
{
	Successors *successors;
	uint8 *verdicts; /* by marking */
	Size verdict_capacity;
	Frontier frontier;
	struct EndingStep *steps; /* the markings that this search has visited */
	uint32 step_count;
	Size step_capacity;
} Endings;

extern Endings endings_begin(Successors *successors);

extern bool endings_can_end(Endings *endings, uint32 marking);

#endif
