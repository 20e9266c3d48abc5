/*
 * Turns a header into names that a table's columns can have.
 *
 * A name keeps its case and every character but the spaces around it. An empty one becomes
 * column_N, after its place. One that is too long is cut. One that is taken, by an earlier column,
 * a system column or _line, gets _2, _3 and so on. A name that needs no change never gives way to
 * one that was made up.
 */
#ifndef EVENTMINE_COLUMN_NAMES_H
#define EVENTMINE_COLUMN_NAMES_H

#include "nodes/pg_list.h"

#include "base/memory/value.h"

/* An import gives each row the number of its line in this column. */
#define LINE_COLUMN "_line"

/* Appends a few words to *changes for each name that was written and had to be changed. */
extern char **column_names_make(const Value *header, int count, List **changes);

#endif
