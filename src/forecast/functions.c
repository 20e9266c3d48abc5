/*
 * The SQL functions of forecasting. Those that take a trace are strict, and in one query they share
 * what they have read of each forecast.
 */
#include "postgres.h"

#include "base/containers/number_order.h"
#include "engine/call/arguments.h"
#include "engine/call/prepared_arguments.h"
#include "engine/call/result.h"
#include "engine/call/trace_arguments.h"
#include "forecast/form/forecast_json.h"
#include "forecast/scoring.h"
#include "forecast/still_to_come.h"
#include "forecast/train/train.h"

#define ARG_SOURCE 0
#define ARG_TRAINING_CASE_ID 1
#define ARG_QUALITY_CASE_ID 2

#define ARG_TRACE 0
#define ARG_FORECAST 1
#define ARG_QUESTION 2

static TraceRequest
request_of(FunctionCallInfo fcinfo, int case_id_number)
{
	TraceRequest request = trace_arguments(fcinfo, ARG_SOURCE, case_id_number);

	request.wants_times = request.wants_cases = request.wants_events = true;
	return request;
}

static void
train(Traces *traces, void *leaders_forecast)
{
	const Forecast *forecast = train_forecast(traces);

	if (leaders_forecast)
		*(const Forecast **) leaders_forecast = forecast;
}

WORKER_MAIN(eventmine_train_forecast_worker)
{
	traces_serve(toc, train);
}

static Datum
make_forecast(PG_FUNCTION_ARGS)
{
	TraceRequest request = request_of(fcinfo, ARG_TRAINING_CASE_ID);
	const Forecast *forecast = NULL;
	TraceJob job = {train, &forecast, .worker_main = "eventmine_train_forecast_worker"};
	Budget *budget = budget_create();

	(void) traces_run(&request, &job, budget);
	ereport(DEBUG2, errmsg_internal("trained a forecast"));
	fcinfo->isnull = forecast == NULL;
	return result_pointer(forecast ? forecast_to_json(forecast, budget) : NULL, budget);
}

SQL_FUNCTION(eventmine_train_forecast);
Datum
eventmine_train_forecast(PG_FUNCTION_ARGS)
{
	return prepared_result(fcinfo, make_forecast);
}

typedef struct QualityCall
{
	const Forecast *forecast;
	ForecastQuality quality;
} QualityCall;

/* The job's arguments are the forecast's jsonb. They are not aligned, as that must be. */
static const Forecast *
forecast_of_job(const Traces *traces)
{
	Jsonb *json = budget_alloc(traces->budget, traces->arguments.len);
	const Forecast *forecast = forecast_from_json(
		memcpy(json, traces->arguments.data, traces->arguments.len), traces->budget);

	budget_free(traces->budget, json);
	return forecast;
}

static void
score(Traces *traces, void *state)
{
	QualityCall *call = state;
	ForecastQuality quality =
		forecast_quality_of(traces, call ? call->forecast : forecast_of_job(traces));

	if (call)
		call->quality = quality;
}

WORKER_MAIN(eventmine_forecast_quality_worker)
{
	traces_serve(toc, score);
}

SQL_FUNCTION(eventmine_forecast_quality);
Datum
eventmine_forecast_quality(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Jsonb *json = DatumGetJsonbP(argument_required(fcinfo, ARG_FORECAST, "forecast"));
	TraceRequest request = request_of(fcinfo, ARG_QUALITY_CASE_ID);
	Budget *budget = budget_create();
	QualityCall call = {.forecast = forecast_from_json(json, budget)};
	const ForecastQuality *quality = &call.quality;
	TraceJob job = {score, &call, "eventmine_forecast_quality_worker",
					.arguments = {.data = (char *) json, .len = (int) VARSIZE(json)}};

	(void) traces_run(&request, &job, budget);
	budget_destroy(budget);
	result_begin_row(result);
	result_bigint(result, quality->prefixes);
	result_ratio(result, (double) quality->right, (double) quality->prefixes);
	result_ratio(result, (double) quality->baseline_right, (double) quality->prefixes);
	if (quality->timed > 0)
	{
		result_duration(result, durations_mean(quality->error, quality->timed));
		result_duration(result, durations_mean(quality->baseline_error, quality->timed));
		result_ratio(result, (double) quality->covered, (double) quality->timed);
	}
	result_end_row(result);
	return (Datum) 0;
}

static void *
prepare_forecast(FunctionCallInfo fcinfo, Budget *budget)
{
	Jsonb *json = PG_GETARG_JSONB_P(ARG_FORECAST);
	Chances *chances = budget_alloc(budget, sizeof(Chances));

	chances_init(chances, forecaster_create(forecast_from_json(json, budget), budget));
	PG_FREE_IF_COPY(json, ARG_FORECAST);
	ereport(DEBUG2, errmsg_internal("read a forecast"));
	return chances;
}

/* The caller must end the change, since the forecaster grows as it answers. */
static Chances *
begin_answer(FunctionCallInfo fcinfo)
{
	TraceView trace = argument_trace(fcinfo, ARG_TRACE);
	Chances *chances = prepared_arguments(fcinfo, ARG_FORECAST, 1, prepare_forecast);

	prepared_arguments_begin_change(fcinfo);
	forecaster_read_trace(chances->forecaster, &trace);
	return chances;
}

SQL_FUNCTION(eventmine_next_activities);
Datum
eventmine_next_activities(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Forecaster *forecaster = begin_answer(fcinfo)->forecaster;
	const double *probabilities = forecaster_steps(forecaster);
	uint32 count = forecaster->forecast->activity_count + 1;
	uint32 *steps = numbers_by_weight(count, probabilities, forecaster->budget);

	for (const uint32 *step = steps; step < steps + count && probabilities[*step] > 0; step++)
	{
		result_begin_row(result);
		result_value(result, forecaster->forecast->contexts[*step].activity);
		result_datum(result, BOOLOID, BoolGetDatum(*step == BOUNDARY));
		result_float(result, probabilities[*step]);
		result_end_row(result);
	}
	budget_free(forecaster->budget, steps);
	prepared_arguments_end_change(fcinfo);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_remaining_time);
Datum
eventmine_remaining_time(PG_FUNCTION_ARGS)
{
	double quantile = argument_fraction(fcinfo, ARG_QUESTION, "quantile");
	const Forecaster *forecaster = begin_answer(fcinfo)->forecaster;
	TimeLeaves leaves;

	prepared_arguments_end_change(fcinfo);
	if (!forecaster->forecast->has_times)
		PG_RETURN_NULL();
	forecaster_time_leaves(forecaster, &leaves);
	return duration_interval(time_leaves_quantile(&leaves, quantile));
}

static Datum
answer_chance(FunctionCallInfo fcinfo, const Value *activities, int count)
{
	double chance = chance_of(begin_answer(fcinfo), activities, count);

	prepared_arguments_end_change(fcinfo);
	PG_RETURN_FLOAT8(chance);
}

SQL_FUNCTION(eventmine_chance_of_activity);
Datum
eventmine_chance_of_activity(PG_FUNCTION_ARGS)
{
	Value activity = argument_bytes(fcinfo, ARG_QUESTION);

	return answer_chance(fcinfo, &activity, 1);
}

SQL_FUNCTION(eventmine_chance_of_activities);
Datum
eventmine_chance_of_activities(PG_FUNCTION_ARGS)
{
	int count;
	const Value *activities = argument_values(fcinfo, ARG_QUESTION, &count);

	return answer_chance(fcinfo, activities, count);
}
