/*
 * Tells which activities a marking can fire after silent steps, mostly without firing anything.
 *
 * The marked places are spread through the silent transitions as if no token were ever used up. An
 * activity that this does not reach cannot fire. One that it does reach certainly can, if the
 * transitions that led there compete for no token. Any other is in doubt, and needs a search.
 */
#ifndef EVENTMINE_SILENT_REACH_H
#define EVENTMINE_SILENT_REACH_H

#include "model/align/costed_net.h"
#include "model/net/markings.h"

typedef struct SilentReach
{
	const CostedNet *net;
	const Markings *markings;
	struct ReachedPlace *places;
	struct ReachedTransition *transitions;
	uint32 *unconditional; /* the transitions that consume nothing */
	uint32 unconditional_count;
	uint32 *queue;
	uint64 spreads;
	uint64 proofs;

	/* The transitions with an activity that the last spread has reached. */
	uint32 *visible;
	uint32 visible_count;
} SilentReach;

extern SilentReach silent_reach_begin(const CostedNet *net, const Markings *markings,
									  Budget *budget);

/* Starts from the loaded marking. */
extern void silent_reach_spread(SilentReach *reach);

/* For a transition in `visible`. */
extern bool silent_reach_is_certain(SilentReach *reach, uint32 transition);

#endif
