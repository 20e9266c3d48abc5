/*
 * Writes a stored log as an XES document, a line at a time.
 *
 * A log has two kinds of content. Stored traces and events came from a file or a table, and are
 * exported as they came. Entered phases were put into the pipeline model's tables with INSERT, and
 * are made into events here. log_export() runs these phases:
 *
 * 1. import_check_run() refuses the export if the model's tables contradict the stored events. It
 *    also lists the steps, technologies and so on that no event describes in full.
 * 2. export_header() writes the stored declarations and the log's attributes. That list follows
 *    them.
 * 3. export_traces() merges three cursors that are all in the order of case_id: the stored traces,
 *    the stored events, and the entered phases. A trace's entered phases come after its stored
 *    events.
 * 4. The events that are outside any trace come last.
 * 5. If an event looked like a phase although the model has no imported row, those rows may have
 *    been deleted, and the check runs again to find out.
 *
 * Each event is written into a buffer. give_lines() checks that XML can hold its characters, passes
 * its lines to the caller's handler, and empties the buffer.
 *
 * The cursors stream under the calling statement's snapshot, so the export itself holds one event
 * at a time. Only a log with a pipeline model takes more of the budget: a hash of each of the
 * model's rows for the check, and its steps and technologies as nodes.
 */
#include "postgres.h"

#include "common/string.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/file/xml_text.h"
#include "base/memory/progress.h"
#include "base/memory/value.h"
#include "base/table/query.h"
#include "store/log/log_catalog.h"
#include "store/log/log_export.h"
#include "store/pipeline/import_check.h"
#include "store/pipeline/entered_phases.h"
#include "store/pipeline/spelling.h"
#include "store/xes/stored_row.h"
#include "store/xes/xes_stored.h"
#include "store/xes/xes_time.h"
#include "store/xes/xes_writer.h"

#define MAX_QUOTED_BYTES 200

typedef struct Exporter
{
	const char *log;
	Budget *budget;
	LineHandler handler;
	void *state;
	Progress *progress;
	uint64 events_done;
	MemoryContext per_element;
	StringInfoData lines; /* that wait to be given out */
	bool wants_ascii;
	bool may_have_phases; /* among the stored events so far */

	QueryCursor *events;
	TupleTableSlot *next_event;
} Exporter;

bool
export_wants_ascii(void)
{
	int client = pg_get_client_encoding();

	return GetDatabaseEncoding() != PG_UTF8 || (client != PG_UTF8 && client != PG_SQL_ASCII);
}

static void
refuse_character(const Exporter *exporter, const char *line, int length, const char *character,
				 const char *place)
{
	StringInfoData quoted;
	const char *start = character;

	while (start > line && *start != '<')
		start--;

	int tag_length = (int) Min(strcspn(start, ">") + 1, (Size) (line + length - start));
	int kept = pg_encoding_mbcliplen(PG_UTF8, start, tag_length, MAX_QUOTED_BYTES);

	initStringInfo(&quoted);
	for (const char *c = pg_any_to_server(pnstrdup(start, kept), kept, PG_UTF8); *c; c++)
		appendStringInfo(&quoted, (unsigned char) *c < ' ' ? "\\x%02x" : "%c", *c);
	ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
			errmsg("XML cannot hold the character U+%04X, which is in %s of log \"%s\"",
				   utf8_to_unicode((const unsigned char *) character), place, exporter->log),
			errdetail("It is in %s%s", quoted.data, kept < tag_length ? "..." : ""),
			errhint("Take it out of the source, with regexp_replace() for example, and store the "
					"log again."));
}

static const char *
place_text(const char *kind, int64 id)
{
	return id != 0 ? psprintf("%s %lld", kind, (long long) id) : kind;
}

/*
 * XML allows no character reference in a name, so a name outside ASCII must reach the client as
 * UTF-8.
 */
static void
check_names(const Exporter *exporter, const char *line, const char *kind, int64 id)
{
	if (pg_get_client_encoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII &&
		!pg_is_ascii(line))
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("an XML name in %s of log \"%s\" is not ASCII", place_text(kind, id),
					   exporter->log),
				errhint("Set client_encoding to UTF8."));
}

/* Refuses text that is not valid UTF-8, which only a SQL_ASCII database can hold. */
static void
check_utf8(const Exporter *exporter, const char *kind, int64 id)
{
	const StringInfoData *lines = &exporter->lines;
	int valid = pg_encoding_verifymbstr(PG_UTF8, lines->data, lines->len);

	if (valid < lines->len)
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("the byte 0x%02x in %s of log \"%s\" is not UTF-8",
					   (unsigned char) lines->data[valid], place_text(kind, id), exporter->log),
				errhint("Convert the source's text to UTF-8, and store the log again."));
}

static void
give_line(Exporter *exporter, const char *line, int length, const char *kind, int64 id)
{
	const char *forbidden = xml_find_forbidden(line, length);

	if (forbidden)
		refuse_character(exporter, line, length, forbidden, place_text(kind, id));
	if (exporter->wants_ascii)
	{
		StringInfoData ascii;

		initStringInfo(&ascii);
		xes_write_as_ascii(&ascii, line, length);
		check_names(exporter, ascii.data, kind, id);
		line = pg_any_to_server(ascii.data, ascii.len, PG_UTF8);
		length = (int) strlen(line);
	}
	exporter->handler(exporter->state, line, length);
}

/* The kind and the id, unless it is 0, say where the lines are from. */
static void
give_lines(Exporter *exporter, const char *kind, int64 id)
{
	Size bytes = (Size) exporter->lines.len * LINE_COPIES;

	budget_charge(exporter->budget, bytes);
	if (GetDatabaseEncoding() == PG_SQL_ASCII)
		check_utf8(exporter, kind, id);

	MemoryContext caller = MemoryContextSwitchTo(exporter->per_element);
	const char *line = pg_server_to_any(exporter->lines.data, exporter->lines.len, PG_UTF8);

	for (const char *end; (end = strchr(line, '\n')); line = end + 1)
		give_line(exporter, line, (int) (end - line), kind, id);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(exporter->per_element);
	resetStringInfo(&exporter->lines);
	budget_refund(exporter->budget, bytes);
}

static void
write_tag(Exporter *exporter, int depth, const char *tag)
{
	xes_write_lines(&exporter->lines, depth, tag, strlen(tag));
}

static void
write_stored_attributes(Exporter *exporter, int depth, const TupleTableSlot *row,
						StandardKey key_count)
{
	MemoryContext caller = MemoryContextSwitchTo(exporter->per_element);
	XesJson json = stored_row_json(row);

	for (StandardKey key = 0; key < key_count; key++)
	{
		Datum datum = row->tts_values[FIELD_STANDARD + key];
		char time[XES_TIME_BYTES];
		Value value = {.data = time};

		if (row->tts_isnull[FIELD_STANDARD + key] || xes_stored_has_key(&json, standard_key(key)))
			continue;
		if (key == KEY_TIME)
			value.length = xes_spell_time(DatumGetTimestampTz(datum), time);
		else
			value = value_of_text(DatumGetTextPP(datum));
		xes_write_scalar(&exporter->lines, depth, standard_type(key), standard_key(key),
						 strlen(standard_key(key)), value.data, value.length);
	}
	xes_stored_write(&exporter->lines, depth, &json);
	if (key_count == STANDARD_KEYS && !exporter->may_have_phases)
		exporter->may_have_phases = xes_stored_any_key(&json, spelling_is_step_key);
	MemoryContextSwitchTo(caller);
}

static void
open_events(Exporter *exporter, const char *sql)
{
	exporter->events = query_open(sql, exporter->log);
	exporter->next_event = query_next(exporter->events);
}

/* An event is one line, since a row costs more to return than an attribute does to write. */
static void
begin_event(Exporter *exporter, bool in_trace)
{
	appendStringInfoString(&exporter->lines, in_trace ? "\t\t<event>" : "\t<event>");
}

static void
end_event(Exporter *exporter, const char *kind, int64 id)
{
	appendStringInfoString(&exporter->lines, "</event>\n");
	give_lines(exporter, kind, id);
	progress_step(exporter->progress, exporter->events_done++);
}

static void
export_stored_events(Exporter *exporter, int64 case_id)
{
	for (TupleTableSlot *row; (row = exporter->next_event) && stored_row_case_id(row) == case_id;)
	{
		begin_event(exporter, case_id != 0);
		write_stored_attributes(exporter, XES_IN_LINE, row, STANDARD_KEYS);
		end_event(exporter, "event", DatumGetInt64(row->tts_values[FIELD_ROW_ID]));
		exporter->next_event = query_next(exporter->events);
	}
}

static void
export_entered_events(Exporter *exporter, EnteredPhases *entered)
{
	for (const XesNode *attributes; (attributes = entered_phases_next_event(entered));)
	{
		begin_event(exporter, true);
		xes_write_nodes(&exporter->lines, XES_IN_LINE, attributes);
		end_event(exporter, "the pipeline model", 0);
	}
}

/* A trace may be stored, entered, or both if phases were entered for one from a file. */
static void
export_traces(Exporter *exporter, EnteredPhases *entered)
{
	QueryCursor *traces = query_open(TRACES_SQL, exporter->log);
	TupleTableSlot *stored = query_next(traces);
	const XesNode *entered_attributes = NULL;
	int64 entered_id = 0;
	bool has_entered =
		entered && entered_phases_next_trace(entered, &entered_id, &entered_attributes);

	open_events(exporter, EVENTS_SQL("case_id > 0"));
	while (stored || has_entered)
	{
		bool is_stored = stored && (!has_entered || stored_row_case_id(stored) <= entered_id);
		bool is_entered = has_entered && (!stored || entered_id <= stored_row_case_id(stored));

		write_tag(exporter, 1, "<trace>");
		if (is_stored)
		{
			write_stored_attributes(exporter, 2, stored, KEY_NAME + 1);
			give_lines(exporter, "trace", stored_row_case_id(stored));
			export_stored_events(exporter, stored_row_case_id(stored));
			stored = query_next(traces);
		}
		else
			xes_write_nodes(&exporter->lines, 2, entered_attributes);
		if (is_entered)
		{
			export_entered_events(exporter, entered);
			has_entered = entered_phases_next_trace(entered, &entered_id, &entered_attributes);
		}
		write_tag(exporter, 1, "</trace>");
		give_lines(exporter, "the pipeline model", 0);
	}
	if (exporter->next_event)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("log \"%s\" has events of trace %lld, but not the trace", exporter->log,
					   (long long) stored_row_case_id(exporter->next_event)),
				errhint("A row of eventmine._trace has been deleted, or is hidden by a policy."));
	query_close(exporter->events);
	query_close(traces);
}

static void
export_header(Exporter *exporter, bool declares_pipeline)
{
	QueryCursor *pieces = query_open(HEADER_SQL, exporter->log);
	TupleTableSlot *row = query_next(pieces);

	if (row == NULL)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("log \"%s\" has no header", exporter->log),
				errhint("A row of eventmine._header has been deleted, or is hidden by a policy."));
	write_tag(exporter, 0, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
	for (; row; row = query_next(pieces), declares_pipeline = false)
	{
		char *lines = TextDatumGetCString(row->tts_values[0]);
		Size first = strcspn(lines, "\n");
		const char *rest = lines + first + (lines[first] != '\0');

		xes_write_lines(&exporter->lines, 0, lines, first);
		if (declares_pipeline && strstr(rest, entered_phases_extension_xml) == NULL)
			write_tag(exporter, 1, entered_phases_extension_xml);
		xes_write_lines(&exporter->lines, 0, rest, strlen(rest));
		give_lines(exporter, "the attributes", 0);
		pfree(lines);
	}
	query_close(pieces);
}

void
log_export(const char *log, Budget *budget, LineHandler handler, void *state)
{
	log_require(&xes_logs, log);

	bool is_imported = import_check_seems_imported(log);
	const XesNode *other_things = import_check_run(log, is_imported, budget);
	EnteredPhases *entered = entered_phases_open(log, budget);
	Exporter exporter = {.log = log,
						 .budget = budget,
						 .handler = handler,
						 .state = state,
						 .progress = progress_create(),
						 .per_element = AllocSetContextCreate(budget->context, "eventmine element",
															  ALLOCSET_DEFAULT_SIZES),
						 .wants_ascii = export_wants_ascii()};

	initStringInfo(&exporter.lines);
	progress_phase(exporter.progress, "exporting the log", "events");
	export_header(&exporter, entered || other_things);
	xes_write_nodes(&exporter.lines, 1, other_things);
	give_lines(&exporter, "the pipeline model", 0);
	export_traces(&exporter, entered);
	if (entered)
		entered_phases_close(entered);

	open_events(&exporter, EVENTS_SQL("case_id = 0"));
	export_stored_events(&exporter, 0);
	query_close(exporter.events);

	/*
	 * An event looked like a phase, so all the model's imported rows may have been deleted. It is
	 * not too late to refuse: no line reaches the client before the function returns.
	 */
	if (exporter.may_have_phases && !is_imported)
		(void) import_check_run(log, true, budget);
	write_tag(&exporter, 0, "</log>");
	give_lines(&exporter, "the end", 0);
}
