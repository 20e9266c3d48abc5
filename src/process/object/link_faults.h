/*
 * What makes an event unfit to be folded: it has no id, or its links disagree about what it is.
 *
 * Faults are noted as they are met, and one is raised after the last event (exec/first_fault.h).
 */
#ifndef EVENTMINE_LINK_FAULTS_H
#define EVENTMINE_LINK_FAULTS_H

#include "base/text/excerpt.h"
#include "engine/exec/first_fault.h"
#include "engine/exec/row_groups.h"
#include "process/object/link_scan.h"

#define SHOWN_BYTES (QUOTED_BYTES + sizeof("\"...\""))

/* Of an event whose links disagree. */
typedef struct LinkDifference
{
	FirstFault fault; /* of the first link that differs from the event's first */
	uint64 rows[2];   /* of those two, from 1 */
	bool is_in_time;
	char event[SHOWN_BYTES];
	char values[2][SHOWN_BYTES];
} LinkDifference;

/* Zeros are none. */
typedef struct LinkFaults
{
	FirstFault unnamed; /* links with no event */
	LinkDifference difference;
} LinkFaults;

/* Takes an event's runs in source order. Returns false if it or an earlier one has a fault. */
extern bool link_faults_check(LinkFaults *faults, LinkScan *scan, const Fold *fold, RowGroup runs);

/* Collective. Returns only if no process has met a fault. */
extern void link_faults_raise(LinkFaults *faults, const TraceScan *heads, const Fold *fold);

#endif
