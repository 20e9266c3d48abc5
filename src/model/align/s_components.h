/*
 * The S-components of a net: sets of places that hold one token between them in every reachable
 * marking. Each is a state machine, and a run of the net is a path through each of them.
 *
 * They are found greedily, within a fixed amount of work. That is enough to cover the net of any
 * tree or pipeline but a very wide one. Finding fewer only makes the search slower.
 */
#ifndef EVENTMINE_S_COMPONENTS_H
#define EVENTMINE_S_COMPONENTS_H

#include "model/align/costed_net.h"

#define NO_COMPONENT PG_UINT32_MAX

typedef struct SComponent
{
	uint32 *places;
	uint32 place_count;
} SComponent;

typedef struct SComponents
{
	SComponent *items; /* those that own an activity */
	uint32 count;
	uint32 *owner_of;   /* by activity: the first S-component that has it, or NO_COMPONENT */
	bool cover_the_net; /* which proves it bounded */
} SComponents;

extern SComponents s_components_find(const CostedNet *net);

#endif
