/*
 * What a shard sends in place of its rows. docs/shards.md describes the format, which is the same
 * on every machine. Both a request and a summary are checked as any input is.
 *
 * A summary is of columns (summary_writer.h), of traces (cases/trace_summary.h), or of the
 * instances of rules (correlate/rfgrap/shard_verifier.h). Each is a series of pieces
 * (summary_pieces.h).
 */
#ifndef EVENTMINE_SUMMARY_H
#define EVENTMINE_SUMMARY_H

#include "base/containers/varint.h"
#include "engine/columns/encoder.h"

/* An aggregate's arguments are the request and these. */
#define MAX_SUMMARY_COLUMNS (FUNC_MAX_ARGS - 2)

/*
 * What is asked for, which is the last byte of each message's header. A number is never used again
 * once the format, or the text of any value, has changed.
 */
typedef enum SummaryFormat
{
	SUMMARY_OF_TRACES = 3,
	SUMMARY_OF_COLUMNS = 4,
	SUMMARY_OF_INSTANCES = 5
} SummaryFormat;

typedef struct SummaryType
{
	Oid type;
	int32 modifier; /* which may round a value as it is fetched, or -1 */
} SummaryType;

typedef struct SummaryRequest
{
	SummaryFormat format;
	EncoderSpec spec;
	SummaryType types[MAX_SUMMARY_COLUMNS];
	int encoding;   /* of the database */
	bool has_cells; /* or only which values each attribute has, and how many cells */
	uint32 piece_kb;
	StringInfoData more; /* what a summary of traces or of instances needs, or zeros */
} SummaryRequest;

/* Two columns with the same result give a value the same text. */
extern SummaryType summary_type(Oid type, int32 modifier);

extern bytea *summary_request_write(const SummaryRequest *request);
extern SummaryRequest summary_request_read(const bytea *written);

/* A request and its summary begin with the same header. */
extern void summary_write_header(StringInfo out, SummaryFormat format);
extern void summary_read_header(StringInfo in, SummaryFormat format);

#define SUMMARY_MESSAGE "message between eventmine and a shard"

extern void summary_refuse(const char *problem) __attribute__((noreturn));

/* A number is a varint of up to 32 bits. */
#define MAX_NUMBER_BYTES 5

static inline char *
summary_put_number(char *to, uint32 number)
{
	return (char *) varint_put((uint8 *) to, number);
}

static inline uint64
summary_get_up_to(StringInfo in, uint64 most)
{
	const uint8 *start = (const uint8 *) in->data;
	ByteReader rest = {start + in->cursor, start + in->len, SUMMARY_MESSAGE};
	uint64 number = varint_get_up_to(&rest, most);

	in->cursor = (int) (rest.next - start);
	return number;
}

static inline uint32
summary_get_number(StringInfo in)
{
	return (uint32) summary_get_up_to(in, PG_UINT32_MAX);
}

extern void summary_append_number(StringInfo out, uint32 number);

/* The sign is the lowest bit, so that a number near zero is short. */
extern void summary_append_signed(StringInfo out, int64 number);
extern int64 summary_get_signed(StringInfo in);

/* Reads a count of things of which each takes at least a byte of what is left. */
extern uint32 summary_get_count(StringInfo in);

/* A length and the bytes. A text that is read has a valid encoding, and points into `in`. */
extern void summary_append_text(StringInfo out, Value value);
extern Value summary_get_text(StringInfo in);

#endif
