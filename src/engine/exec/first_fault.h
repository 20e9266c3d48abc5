/*
 * Counts the rows that have some fault, and keeps the first of them in the source. An error that is
 * raised after the last row is then the same whichever process met which row first.
 */
#ifndef EVENTMINE_FIRST_FAULT_H
#define EVENTMINE_FIRST_FAULT_H

#include "engine/exec/workers.h"

/* Zeros are none. It may begin a larger struct, with no pointers, that describes the first row. */
typedef struct FirstFault
{
	uint64 count;
	uint64 row; /* from 1, as messages give it */
} FirstFault;

/* Takes a KeyedRow's number. Returns true if that row is the first so far. */
static inline bool
first_fault_note(FirstFault *fault, uint64 number)
{
	if (fault->count++ > 0 && fault->row <= number)
		return false;
	fault->row = number + 1;
	return true;
}

/*
 * Collective. Returns false if no process has met the fault. Otherwise only the leader returns, and
 * it must raise the error. Its struct, of so many bytes, then describes the first row of all.
 */
extern bool first_fault_gather(Workers *workers, FirstFault *fault, Size bytes);

#endif
