/*
 * The state of the ratio aggregates. It starts at a few hundred bytes and grows with the distinct
 * values, and for pi_ratio with the distinct pairs of them.
 */
#ifndef EVENTMINE_RATIO_STATE_H
#define EVENTMINE_RATIO_STATE_H

#include "base/containers/dictionary.h"

typedef enum RatioKind
{
	RATIO_DISTINCT,
	RATIO_SHARED,
	RATIO_PI
} RatioKind;

typedef struct RatioState RatioState;

extern RatioState *ratio_state_create(RatioKind kind, MemoryContext context);

/* A null pointer is a null value. */
extern void ratio_state_add(RatioState *state, const Value *a, const Value *b);

/* Returns false if the ratio is NULL. More may be added afterwards. */
extern bool ratio_state_ratio(RatioState *state, double *ratio);

/* The serialized form is for the processes of one query only, and is not portable. */
extern bytea *ratio_state_serialize(RatioState *state);

/*
 * Passes a pointer instead of a copy, for a state that will be combined in this process while its
 * memory still lives. Nothing may be added to the state afterwards.
 */
extern bytea *ratio_state_lend(RatioState *state);

/* Returns the state with what either of those gave added. For NULL, it finds or makes a state. */
extern RatioState *ratio_state_combine(RatioState *state, const bytea *serialized,
									   MemoryContext context);

#endif
