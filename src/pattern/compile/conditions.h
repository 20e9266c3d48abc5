/*
 * Gives each of a pattern's conditions to the earliest parts that can test it.
 */
#ifndef EVENTMINE_CONDITIONS_H
#define EVENTMINE_CONDITIONS_H

#include "pattern/compile/compile.h"

/* All the conditions that are tested on one occasion. `of_row` and `of_run` may each be NULL. */
typedef struct Test
{
	Compiled *of_row; /* needs no slot, so one answer serves every run */
	Compiled *of_run;
	List *texts;
	uint64 answered_for; /* the position of the row for which `of_row` gave `answer` */
	bool answer;
} Test;

typedef struct PartTests
{
	Test first; /* for the variable's first row */
	Test later;
	int bound_slot; /* says if a row is the first; NO_SLOT if both tests are the same */
	Test leaving;
	Test until;
	bool looks_ahead; /* the part is a negation, and its conditions name a later variable */
} PartTests;

/* A pattern's SQL, before the source has been planned. */
typedef struct Fragments
{
	List *conditions;
	Fragment **untils; /* by part */
	Fragment *returns;
} Fragments;

typedef struct Conditions
{
	PartTests *of_part;
	Test constant; /* names no variable */
} Conditions;

/* For both, the meter's context must be the current one. */
extern Fragments fragments_scan(const Pattern *pattern, Fields *fields, Meter *meter);
extern Conditions conditions_place(const Pattern *pattern, const Fragments *fragments,
								   Slots *slots);

static inline Bitmapset *
test_uses(const Test *test)
{
	return test->of_run ? test->of_run->uses : NULL;
}

static inline bool
test_fits_row(Test *test, Slots *slots, uint64 position, Values row)
{
	if (test->of_row == NULL)
		return true;
	if (test->answered_for != position)
	{
		test->answer = slots_test(slots, test->of_row, row, slots->initial);
		test->answered_for = position;
	}
	return test->answer;
}

static inline bool
test_holds(Test *test, Slots *slots, uint64 position, Values row, Values run)
{
	return test_fits_row(test, slots, position, row) &&
		   (test->of_run == NULL || slots_test(slots, test->of_run, row, run));
}

#endif
