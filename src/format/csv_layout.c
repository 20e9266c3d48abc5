#include "postgres.h"

#include "miscadmin.h"

#include "format/csv_layout.h"
#include "format/date_text.h"
#include "format/number_text.h"

#define SAMPLE_BYTES TEXT_PIECE_BYTES
#define SAMPLE_ROWS 500

/* The comma comes last, and so loses a tie, because it is the likeliest to be in the values. */
static const char usual_delimiters[] = "\t;|,";

/* What matters about a row that is not empty. */
typedef struct Outline
{
	Size offset;
	int count;
	int used;
	int filled; /* fields that are not empty */
	int typed;  /* those that are numbers or dates */
	bool is_comment;
	bool is_malformed;
	bool gap_follows;
} Outline;

typedef struct Sample
{
	Outline rows[SAMPLE_ROWS];
	int count;
	int usual_fields;
	int width; /* the columns that the usual rows use */
} Sample;

bool
csv_delimiter_is_valid(char delimiter)
{
	return delimiter != '\0' && !IS_HIGHBIT_SET(delimiter) && !strchr("\"\r\n", delimiter);
}

/* Tables have years for names, as in "country,2023,2024". */
static bool
is_typed(const CsvField *field, int place)
{
	DateText date;

	if (number_shape(field->text, field->length).fits == 0)
		return date_text_read(&date, field->text, field->length);
	return place == 0 || field->length != 4 ||
		   (memcmp(field->text, "19", 2) != 0 && memcmp(field->text, "20", 2) != 0);
}

static Outline
outline_of(const CsvRow *row, Size offset)
{
	const CsvField *first = &row->fields[0];
	Outline outline = {.offset = offset,
					   .count = row->count,
					   .used = row->used,
					   .filled = Max(row->used - CSV_MAX_COLUMNS, 0),
					   .is_comment = first->length > 1 && first->text[0] == '#',
					   .is_malformed = row->quoting != QUOTING_SOUND};

	for (int i = 0; i < Min(row->used, CSV_MAX_COLUMNS); i++)
	{
		if (row->fields[i].length == 0)
			continue;
		outline.filled++;
		outline.typed += is_typed(&row->fields[i], i);
	}
	return outline;
}

/* The commonest number of fields above one. In a tie the later row wins, since titles come first.
 */
static void
measure(Sample *sample)
{
	int most = 0;

	sample->usual_fields = sample->width = 1;
	for (int i = 0; i < sample->count; i++)
	{
		int equal = 0;

		for (int j = 0; j <= i; j++)
			equal += sample->rows[j].count == sample->rows[i].count && !sample->rows[j].is_comment;
		if (sample->rows[i].count > 1 && equal >= most)
		{
			most = equal;
			sample->usual_fields = sample->rows[i].count;
		}
	}
	for (int i = 0; i < sample->count; i++)
		if (sample->rows[i].count == sample->usual_fields)
			sample->width = Max(sample->width, sample->rows[i].used);
}

static void
take_sample(Sample *sample, CsvReader *reader, char *start, char delimiter)
{
	sample->count = 0;
	while (start < reader->end && sample->count < SAMPLE_ROWS)
	{
		char *after = csv_row_split(&reader->row, start, reader->end, reader->is_last, delimiter);

		CHECK_FOR_INTERRUPTS();
		if (after == NULL)
			break;
		if (reader->row.used > 0)
			sample->rows[sample->count++] = outline_of(&reader->row, start - reader->next);
		else if (sample->count > 0)
			sample->rows[sample->count - 1].gap_follows = true;
		start = after;
	}
	measure(sample);
}

static bool
could_be_header(const Sample *sample, const Outline *row)
{
	/* With two columns, one name may well be empty. */
	bool lacks_one_name = sample->width == 2 && !row->gap_follows && row->used == 2;

	if (row->count < sample->width || (row->filled * 2 <= sample->width && !lacks_one_name))
		return false;
	return row->count == sample->usual_fields || !(row->is_comment || row->gap_follows);
}

/* Returns the header's place in the sample. */
static int
find_header(const Sample *sample, bool *in_doubt)
{
	const Outline *rows = sample->rows;
	int first = 0;

	while (first < sample->count && !could_be_header(sample, &rows[first]))
		first++;
	if (first == 0 || first == sample->count)
		return 0;

	int widest = 0; /* of the rows above that are not comments */
	int next_best = -1;

	for (int i = 0; i < first; i++)
	{
		if (rows[i].is_comment)
			continue;
		widest = Max(widest, rows[i].filled);
		if (next_best < 0 && rows[i].filled > 1)
			next_best = i;
	}

	bool is_set_apart = rows[first - 1].gap_follows && !rows[first].gap_follows;
	bool has_data_below = first + 1 < sample->count && rows[first + 1].typed > 0;

	if (rows[first].typed > 0 && !(is_set_apart && widest <= 1))
		return Max(next_best, 0);
	if (widest == 0 || (widest == 1 && (is_set_apart || has_data_below)))
		return first;
	if (is_set_apart && (widest < sample->width || has_data_below))
	{
		/* Details of the export, unless they fill much of the width: then perhaps another table. */
		*in_doubt = widest * 2 > sample->width;
		return first;
	}
	if (widest == 1 && sample->width == 2 && rows[0].count == 2)
		return 0;
	*in_doubt = widest == 1 || (has_data_below && widest * 2 <= sample->width);
	return *in_doubt ? first : next_best;
}

static CsvLayout
layout_of(const Sample *sample, char delimiter, Size start)
{
	CsvLayout layout = {
		.delimiter = delimiter, .header_offset = start, .usual_fields = sample->usual_fields};

	if (sample->count > 0)
	{
		layout.title_rows = find_header(sample, &layout.titles_in_doubt);

		const Outline *header = &sample->rows[layout.title_rows];

		layout.header_offset = header->offset;
		layout.header_like_data = header->typed > 0;
	}
	return layout;
}

static double
row_fit(const Outline *row, const Outline *header)
{
	if (row->is_malformed)
		return 0.1;
	if (row < header || row->count == 1)
		return 0;
	return row->count >= header->used && row->used <= header->count ? 1 : 0.5;
}

/* The share of rows that fit the header, from 0 if the header is not split at all to 1. */
static double
score(const Sample *sample, const CsvLayout *layout)
{
	const Outline *header = &sample->rows[layout->title_rows];
	double fitting = 0;
	double total = 0;

	if (sample->count == 0 || header->count == 1)
		return 0;
	for (const Outline *row = sample->rows; row < sample->rows + sample->count; row++)
	{
		/* Comments may outnumber the rows, but every row of a table may also begin with "#". */
		double weight = row->is_comment ? 0.01 : 1;

		fitting += weight * row_fit(row, header);
		total += weight;
	}
	fitting /= total;

	/* A "title" that is not split may be the header under another delimiter, or of one column. */
	if (layout->titles_in_doubt && sample->rows[0].count == 1)
		return fitting >= 0.5 ? fitting / 2 : 0;
	return fitting;
}

/* Excel's "sep=;" line. Returns where the rest starts. */
static char *
read_separator_line(char *start, char *end, char *delimiter)
{
	char *c = start + (*start == '"');

	if (end - c < 5 || pg_strncasecmp(c, "sep=", 4) != 0 || !csv_delimiter_is_valid(c[4]))
		return start;

	char declared = c[4];

	for (c += 5; *c != '\n' && *c != '\r'; c++)
		if (*c != declared && !strchr("\",; \t", *c))
			return start;
	if (*delimiter == '\0')
		*delimiter = declared;
	return c;
}

CsvLayout
csv_layout_find(CsvReader *reader, char delimiter)
{
	csv_reader_rewind(reader, SAMPLE_BYTES);

	char *start = read_separator_line(reader->next, reader->end, &delimiter);
	Size offset = start - reader->next;
	Sample *sample = palloc(sizeof(Sample));
	CsvLayout best = {.delimiter = ',', .header_offset = offset};
	double best_score = 0;

	if (delimiter != '\0')
	{
		take_sample(sample, reader, start, delimiter);
		return layout_of(sample, delimiter, offset);
	}
	for (const char *candidate = usual_delimiters; *candidate; candidate++)
	{
		take_sample(sample, reader, start, *candidate);

		CsvLayout layout = layout_of(sample, *candidate, offset);
		double fit = score(sample, &layout);

		if (fit > best_score ||
			(fit > 0 && fit == best_score && layout.usual_fields > best.usual_fields))
		{
			best = layout;
			best_score = fit;
		}
	}
	if (best_score > 0)
		return best;

	/*
	 * One column, and the sample is the comma's. Where the delimiter is the semicolon, commas in
	 * such a file are not quoted. In a single row, one is more likely a fault.
	 */
	int split_rows = 0;

	for (int i = 0; i < sample->count; i++)
		split_rows += sample->rows[i].count > 1;
	if (split_rows > 1)
		best.delimiter = CSV_NO_DELIMITER;
	best.header_like_data = sample->count > 0 && sample->rows[0].typed > 0;
	return best;
}
