/*
 * Claims the groups of a fold, and gives the rows of each in order.
 *
 * A small group is sorted in memory. A larger one is streamed from its batch if it came in order,
 * and else goes through a RowSort, so no group is too large.
 */
#ifndef EVENTMINE_SORTED_GROUPS_H
#define EVENTMINE_SORTED_GROUPS_H

#include "pattern/run/input.h"

typedef struct SortedGroups SortedGroups;

/* It takes `memory` bytes, and as much again while it sorts a large group. */
extern SortedGroups *sorted_groups_open(const Fold *fold, const InputRows *rows, Size memory);

/* Returns false once no group is left. */
extern bool sorted_groups_next(SortedGroups *sorted);

/* Returns NULL at the group's end. The row is valid until the next call, and may lack its key. */
extern const KeyedRow *sorted_groups_next_row(SortedGroups *sorted);

/* Both are collective, and come once no group is left. The first begins another pass. */
extern void sorted_groups_restart(SortedGroups *sorted);
extern void sorted_groups_close(SortedGroups *sorted);

#endif
