/*
 * A pattern made ready to run: its automata, its tests, and what a run must remember in each state.
 */
#ifndef EVENTMINE_PROGRAM_H
#define EVENTMINE_PROGRAM_H

#include "pattern/compile/automaton.h"
#include "pattern/compile/conditions.h"

#define MAX_GUARDS 64

/* When a negation is tested. One at the start of a match is recalled or deferred. */
typedef enum NegationTiming
{
	WATCHED,  /* on each row as it comes: one row decides, and no condition names a later one */
	SEARCHED, /* in the partition's history, when the gap ends */
	DEFERRED, /* there too, but when the match is complete */
	RECALLED  /* on each row as it comes, with no run; the partition recalls the last that fits */
} NegationTiming;

typedef struct Machine
{
	Automaton automaton;
	Bitmapset **live;  /* by state: the slots that anything from there on may read */
	Bitmapset **bound; /* by state: the variables that have a row, by whatever way it is reached */
} Machine;

/* A negation or an UNTIL. */
typedef struct Guard
{
	uint64 negation_bit;
	uint64 until_bit;
	List *untils; /* the parts with an UNTIL that are or hold this one, within its negation */
	NegationTiming timing;
	NegationTiming timing_at_start;
	List *events; /* if it is watched, the parts of which any one row is a match of it */
	bool is_in_history;
	int gap_slot; /* this and the next hold a deferred gap's ends, or when a recalled veto ends */
	Machine machine;
} Guard;

typedef struct Program
{
	const Pattern *pattern;
	Slots *slots;
	Conditions conditions;
	Machine machine;
	Guard *guards; /* by part */
	List *negations;
	List *recalled; /* those of them that are */
	int veto_slot;  /* the gap_slot of the only one, if every match begins with it, or NO_SLOT */
	int mark_slot;  /* where in the history a run's last row is, or NO_SLOT if none is kept */

	/* By type, from ANY_TYPE, which stands for the rows of no type that the pattern names. */
	bool *goes_in_history;
	bool needs_every_row;
	bool has_strict_edge;
	bool searches_contiguously; /* so a row of any type can break a negated match */
	bool has_leading_negation;
	bool searches_back; /* one that is not recalled, so the history must reach back before a run */
	bool has_trailing_negation;
	bool has_few_futures; /* one run cannot fork into many that differ only in their slots */
} Program;

/* The meter's context must be the current one. */
extern Program *program_create(const Pattern *pattern, const Fragments *fragments, TupleDesc fields,
							   Meter *meter);

/* Returns the slots that a run needs to go on by this edge. An ending's leaving tests are done. */
extern Bitmapset *program_slots_for(const Program *program, const Machine *machine, int from,
									const Edge *edge);

static inline PartTests *
program_tests(const Program *program, const Part *part)
{
	return &program->conditions.of_part[part->number];
}

static inline const Guard *
program_guard(const Program *program, const Part *part)
{
	return &program->guards[part->number];
}

static inline NegationTiming
negation_timing(const Program *program, const Part *negation, int from_state)
{
	const Guard *guard = program_guard(program, negation);

	return from_state == START_STATE ? guard->timing_at_start : guard->timing;
}

#endif
