#include "postgres.h"

#include <zlib.h>

#include "libpq/pqformat.h"
#include "utils/memutils.h"

#include "engine/exec/summary_pieces.h"

/* Deflate cannot shrink any data by a greater factor. */
#define MOST_COMPRESSION 1032

PieceWriter
pieces_begin(SummaryFormat format, Budget *budget, Size most_bytes)
{
	PieceWriter writer = {.budget = budget, .most_bytes = Min(most_bytes, MAX_SUMMARY_BYTES)};

	pq_begintypsend(&writer.summary);
	summary_write_header(&writer.summary, format);
	return writer;
}

void
pieces_append(PieceWriter *writer, const StringInfoData *piece)
{
	StringInfo summary = &writer->summary;
	uLongf length = compressBound(piece->len);
	char *packed = MemoryContextAllocHuge(CurrentMemoryContext, length);

	Assert(piece->len > 0);
	if (compress2((Bytef *) packed, &length, (const Bytef *) piece->data, piece->len,
				  Z_BEST_SPEED) != Z_OK)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	if (summary->len + length > writer->most_bytes)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the summary of one partition would take more than %zukB",
					   writer->most_bytes / 1024),
				errhint("Split the partition, or read fewer attributes."));
	budget_charge(writer->budget, length);
	pq_sendint32(summary, piece->len);
	pq_sendint32(summary, (uint32) length);
	pq_sendbytes(summary, packed, (int) length);
	pfree(packed);
	writer->pieces++;
}

bytea *
pieces_finish(PieceWriter *writer)
{
	pq_sendint32(&writer->summary, 0);
	pq_sendint32(&writer->summary, writer->pieces);
	return pq_endtypsend(&writer->summary);
}

PieceReader
pieces_open(const bytea *summary, SummaryFormat format, Budget *budget)
{
	PieceReader reader = {
		.budget = budget,
		.summary = {.data = unconstify(char *, (const char *) VARDATA_ANY(summary)),
					.len = (int) VARSIZE_ANY_EXHDR(summary)}};

	summary_read_header(&reader.summary, format);
	return reader;
}

static StringInfoData
inflate_piece(StringInfo summary, uint32 length, Budget *budget)
{
	uint32 packed_length = pq_getmsgint(summary, 4);

	if (packed_length > (uint32) (summary->len - summary->cursor))
		summary_refuse("It is cut short.");
	if (length >= MaxAllocSize || length / MOST_COMPRESSION > packed_length)
		summary_refuse("A piece has an impossible size.");

	const char *packed = pq_getmsgbytes(summary, (int) packed_length);
	char *data = budget_alloc(budget, (Size) length + VALUE_READABLE_BYTES);
	uLongf inflated = length;
	int status = uncompress((Bytef *) data, &inflated, (const Bytef *) packed, packed_length);

	if (status == Z_MEM_ERROR)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	if (status != Z_OK || inflated != length)
		summary_refuse("A piece fails its checksum.");
	memset(data + length, 0, VALUE_READABLE_BYTES);
	return (StringInfoData){.data = data, .len = (int) length};
}

void
pieces_release(PieceReader *reader)
{
	if (reader->piece.cursor != reader->piece.len)
		summary_refuse("A piece goes on after its end.");
	budget_free(reader->budget, reader->piece.data);
	reader->piece = (StringInfoData){0};
}

bool
pieces_next(PieceReader *reader)
{
	StringInfo summary = &reader->summary;

	CHECK_FOR_INTERRUPTS();
	pieces_release(reader);
	if (summary->len - summary->cursor < 2 * (int) sizeof(uint32))
		summary_refuse("It is cut short.");

	uint32 length = pq_getmsgint(summary, 4);

	if (length == 0)
	{
		if (pq_getmsgint(summary, 4) != reader->pieces || summary->cursor != summary->len)
			summary_refuse("It has the wrong number of pieces.");
		return false;
	}
	reader->piece = inflate_piece(summary, length, reader->budget);
	reader->pieces++;
	return true;
}
