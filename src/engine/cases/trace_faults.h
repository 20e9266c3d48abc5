/*
 * What makes a case unfit to be folded: an event with no time, or a tie that nothing decides.
 *
 * Faults are noted as they are met, and one is raised after the last case (exec/first_fault.h).
 */
#ifndef EVENTMINE_TRACE_FAULTS_H
#define EVENTMINE_TRACE_FAULTS_H

#include "engine/cases/trace_scan.h"
#include "engine/exec/first_fault.h"

#define TIE_TEXT_BYTES 192

typedef struct UndecidedTie
{
	FirstFault fault; /* of the second event */
	uint32 activities[2];
	char place[TIE_TEXT_BYTES];
} UndecidedTie;

/* Zeros are none. */
typedef struct TraceFaults
{
	FirstFault untimed;
	UndecidedTie tie;
} TraceFaults;

/* Takes a case's events in order. Returns false if this case or an earlier one has a fault. */
extern bool trace_faults_check(TraceFaults *faults, const TraceScan *scan,
							   const RowComparison *order, const KeyedRow **events, uint32 count);

/* Collective. Returns only if no process has met a fault. */
extern void trace_faults_raise(TraceFaults *faults, const TraceScan *scan, const Fold *fold);

/* For two links of one event that disagree. The caller has quoted the texts. */
extern void event_refuse_difference(const char *event, bool is_in_time, const char *const values[2],
									const uint64 rows[2]) __attribute__((noreturn));

#endif
