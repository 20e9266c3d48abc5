/*
 * Faults in the order of a pattern's rows: two rows that tie where nothing decides which came
 * first, and a time that goes back under a window.
 *
 * Groups are met in no fixed order. So each process keeps the earliest fault of each kind that it
 * meets, and the earliest of all is raised at the end. The error is then the same on every run.
 */
#ifndef EVENTMINE_ORDER_FAULTS_H
#define EVENTMINE_ORDER_FAULTS_H

#include "pattern/run/input.h"

typedef struct OrderFaults
{
	const SearchRequest *request;
	const RowFormat *format;
	RowComparison order;
	Workers *workers;
	bool refuses_ties;
	RowBlock leader; /* the first of the latest rows of the group that all tie */
	Datum *rooms[2];

	/* Each is empty, or has the head of the row at fault. For a tie, that of the other follows. */
	RowBlock tie;
	RowBlock going_back;
} OrderFaults;

extern OrderFaults order_faults_create(const Search *search, const InputRows *rows,
									   const Fold *fold);

static inline void
order_faults_begin_group(OrderFaults *faults)
{
	row_block_clear(&faults->leader);
}

/* Only if `refuses_ties`. Takes each row of a group in order, and returns false at a fault. */
extern bool order_faults_check_tie(OrderFaults *faults, const KeyedRow *row);
extern void order_faults_note_time_going_back(OrderFaults *faults, const KeyedRow *row);

/* Collective. It returns only if no process has met a fault. */
extern void order_faults_raise(OrderFaults *faults);

#endif
