/*
 * Sorts the numbers of some items, while the items stay where they are.
 */
#ifndef EVENTMINE_NUMBER_ORDER_H
#define EVENTMINE_NUMBER_ORDER_H

#include "base/memory/budget.h"

/* Returns the numbers below `count`. The comparator gets pointers to two of them, and the state. */
static inline uint32 *
numbers_in_order(uint32 count, qsort_arg_comparator compare, const void *state, Budget *budget)
{
	uint32 *numbers = budget_array(budget, uint32, count);

	for (uint32 i = 0; i < count; i++)
		numbers[i] = i;
	qsort_interruptible(numbers, count, sizeof(uint32), compare, unconstify(void *, state));
	return numbers;
}

static inline int
compare_numbers_by_count(const void *first, const void *second, void *state)
{
	const uint32 *counts = state;
	uint32 a = *(const uint32 *) first;
	uint32 b = *(const uint32 *) second;

	return counts[a] != counts[b] ? (counts[a] > counts[b] ? -1 : 1) : (a > b) - (a < b);
}

/* The number with the greatest count comes first, and ties go to the lesser number. */
static inline uint32 *
numbers_by_count(uint32 count, const uint32 *counts, Budget *budget)
{
	return numbers_in_order(count, compare_numbers_by_count, counts, budget);
}

static inline int
compare_numbers_by_weight(const void *first, const void *second, void *state)
{
	const double *weights = state;
	uint32 a = *(const uint32 *) first;
	uint32 b = *(const uint32 *) second;

	return weights[a] != weights[b] ? (weights[a] > weights[b] ? -1 : 1) : (a > b) - (a < b);
}

/* Likewise for weights, none of which may be NaN. */
static inline uint32 *
numbers_by_weight(uint32 count, const double *weights, Budget *budget)
{
	return numbers_in_order(count, compare_numbers_by_weight, weights, budget);
}

static inline int
compare_numbers(const void *first, const void *second, void *unused)
{
	uint32 a = *(const uint32 *) first;
	uint32 b = *(const uint32 *) second;

	return (a > b) - (a < b);
}

/* Puts the numbers themselves in rising order. */
static inline void
numbers_sort(uint32 *numbers, Size count)
{
	qsort_interruptible(numbers, count, sizeof(uint32), compare_numbers, NULL);
}

#endif
