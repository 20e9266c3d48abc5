/*
 * Refuses a role that grant_access() has not let use one of the extension's tables, with that hint.
 */
#ifndef EVENTMINE_PRIVILEGES_H
#define EVENTMINE_PRIVILEGES_H

#include "nodes/parsenodes.h"

/* `things` is what the table holds, such as "stored logs". */
extern void privileges_require(const char *table, AclMode privilege, const char *things);

#endif
