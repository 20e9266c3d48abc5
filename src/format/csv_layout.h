/*
 * Finds a file's delimiter and its header, from its first rows.
 *
 * Each delimiter is tried, and the one under which most rows fit their header wins. Rows above the
 * header are titles only if they are too sparse to be a header, and the row below them reads like
 * names. Otherwise a header that is too short would be dropped, and the first event with it.
 */
#ifndef EVENTMINE_CSV_LAYOUT_H
#define EVENTMINE_CSV_LAYOUT_H

#include "format/csv_reader.h"

typedef struct CsvLayout
{
	char delimiter;
	Size header_offset; /* in the text; empty rows may still come first */
	int title_rows;
	int usual_fields;      /* in a row, which with trailing delimiters is more than in the header */
	bool titles_in_doubt;  /* the first of them might be the header */
	bool header_like_data; /* it has numbers or dates */
} CsvLayout;

/* `delimiter` is 0 if it is not known. Leaves the reader at no particular place. */
extern CsvLayout csv_layout_find(CsvReader *reader, char delimiter);

extern bool csv_delimiter_is_valid(char delimiter);

#endif
