/*
 * The segments that each process of RF-GraP makes for the others to read, in order.
 */
#ifndef EVENTMINE_SEGMENTS_H
#define EVENTMINE_SEGMENTS_H

#include "engine/exec/workers.h"

enum
{
	SEGMENT_HASHES, /* a bitmap of its values' hashes */
	SEGMENT_RULES,  /* the leader's candidates, and then their verdicts */
	SEGMENT_CELLS,  /* a window for the cells that other groups need */
	SEGMENT_COUNT
};

StaticAssertDecl(SEGMENT_COUNT <= MAX_SEGMENTS, "a process has too few segments");

#endif
