/*
 * The SQL function that reads CSV files.
 */
#include "postgres.h"

#include "base/dates/date_text.h"
#include "base/table/table_writer.h"
#include "engine/call/arguments.h"
#include "store/csv/csv_import.h"
#include "store/csv/csv_layout.h"

static char
argument_delimiter(FunctionCallInfo fcinfo, int number)
{
	const char *text = argument_optional_text(fcinfo, number);

	if (text == NULL)
		return '\0';
	if (strcmp(text, "\\t") == 0)
		return '\t';
	if (strlen(text) != 1 || !csv_delimiter_is_valid(text[0]))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("delimiter must be one ASCII character other than a quote or a line break"),
				errhint("Write a tab as '\\t'."));
	return text[0];
}

static int
argument_date_order(FunctionCallInfo fcinfo, int number)
{
	const char *text = argument_optional_text(fcinfo, number);

	if (text == NULL)
		return 0;
	if (pg_strcasecmp(text, "YMD") == 0)
		return YEAR_FIRST;
	if (pg_strcasecmp(text, "DMY") != 0 && pg_strcasecmp(text, "MDY") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("date_order must be DMY, MDY or YMD, not \"%s\"", text),
				errhint("Dates that begin with a year of four digits need no date_order."));
	return pg_strcasecmp(text, "DMY") == 0 ? DAY_FIRST : MONTH_FIRST;
}

/* Until the extension is updated, the SQL function is 0.1.0's, which lacks this argument. */
static int
argument_header_line(FunctionCallInfo fcinfo, int number)
{
	if (PG_NARGS() <= number || PG_ARGISNULL(number))
		return CSV_FIND_HEADER;
	return argument_integer(fcinfo, number, "header_line", 0, PG_INT32_MAX);
}

static Datum
import_csv(PG_FUNCTION_ARGS)
{
	CsvRequest request;

	request.table = table_writer_check_name(argument_text(fcinfo, 0, "name"), "name", "table");
	request.delimiter = argument_delimiter(fcinfo, 2);
	request.encoding = argument_optional_text(fcinfo, 3);
	request.null_values = argument_null_values(fcinfo, 4);
	request.date_order = argument_date_order(fcinfo, 5);
	request.zone = date_text_zone(argument_text(fcinfo, 6, "time_zone"));
	request.header_line = argument_header_line(fcinfo, 7);

	Value data = argument_file(fcinfo, 1, "data");

	request.data = data.data;
	request.length = data.length;
	PG_RETURN_INT64((int64) csv_import(&request));
}

SQL_FUNCTION(eventmine_import_csv);
Datum
eventmine_import_csv(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(import_csv, fcinfo, 1, "data");
}
