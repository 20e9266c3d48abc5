/*
 * The frame of a summary: a header, pieces that are compressed one by one, and their count. So
 * neither end needs more memory than a piece takes, besides the compressed whole.
 */
#ifndef EVENTMINE_SUMMARY_PIECES_H
#define EVENTMINE_SUMMARY_PIECES_H

#include "engine/exec/summary.h"

/* A summary travels as hex in one message, which holds 1GB. */
#define MAX_SUMMARY_BYTES ((Size) 500 * 1024 * 1024)

typedef struct PieceWriter
{
	Budget *budget;
	Size most_bytes;
	uint32 pieces;
	StringInfoData summary;
} PieceWriter;

/* The summary grows in the current memory context. It is an error for it to pass `most_bytes`. */
extern PieceWriter pieces_begin(SummaryFormat format, Budget *budget, Size most_bytes);
extern void pieces_append(PieceWriter *writer, const StringInfoData *piece);
extern bytea *pieces_finish(PieceWriter *writer);

typedef struct PieceReader
{
	Budget *budget;
	uint32 pieces; /* that have been read */
	StringInfoData summary;
	StringInfoData piece; /* VALUE_READABLE_BYTES may be read past its end */
} PieceReader;

extern PieceReader pieces_open(const bytea *summary, SummaryFormat format, Budget *budget);

/* Frees the last piece, which must have been read to its end. */
extern void pieces_release(PieceReader *reader);

/* Does that too, and returns false if no piece is left. */
extern bool pieces_next(PieceReader *reader);

#endif
