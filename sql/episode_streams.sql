
-- Episode streams. docs/storage.md describes the tables, which every later release must read.

CREATE TABLE eventmine._episode_stream (
    stream text COLLATE "C" PRIMARY KEY CHECK (octet_length(stream) BETWEEN 1 AND 255),
    min_support bigint NOT NULL CHECK (min_support > 0),
    max_span integer CHECK (max_span > 0),
    within text,
    max_size integer CHECK (max_size > 0),
    max_width integer CHECK (max_width > 0),
    max_skew text,
    last_events bigint NOT NULL CHECK (last_events > 0),
    drift_block integer CHECK (drift_block > 0),
    drift_threshold float8 NOT NULL CHECK (drift_threshold BETWEEN 0 AND 1),
    max_wait bigint NOT NULL CHECK (max_wait >= 0),
    shape integer NOT NULL DEFAULT 0,
    first_place bigint NOT NULL DEFAULT 0,
    next_place bigint NOT NULL DEFAULT 0,
    accepted bigint NOT NULL DEFAULT 0,
    window_events bigint NOT NULL DEFAULT 0,
    waiting bigint NOT NULL DEFAULT 0,
    unmatched bigint NOT NULL DEFAULT 0,
    late bigint NOT NULL DEFAULT 0,
    latest_drift float8,
    CHECK (max_span IS NOT NULL OR within IS NOT NULL)
);
COMMENT ON TABLE eventmine._episode_stream IS
    'Internal: a row for each stream. Read the view episode_streams.';

CREATE TABLE eventmine._episode_event (
    place bigint NOT NULL,
    arrival bigint NOT NULL,
    seq bigint NOT NULL,
    ts bigint,
    ts_fraction bigint NOT NULL CHECK (ts_fraction BETWEEN 0 AND 999999999999999999),
    tick bigint NOT NULL,
    tick_fraction bigint NOT NULL CHECK (tick_fraction BETWEEN 0 AND 999999999999999999),
    state "char" NOT NULL CHECK (state IN ('w', 'b', 'k', 'r', 'd')),
    stream text COLLATE "C" NOT NULL,
    case_id text,
    origin text,
    activity text,
    sent text,
    received text,
    clock jsonb,
    PRIMARY KEY (stream, place)
);
COMMENT ON TABLE eventmine._episode_event IS 'Internal: the rows that streams still need.';

SELECT pg_catalog.pg_extension_config_dump('eventmine._episode_stream', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._episode_event', '');

CREATE VIEW eventmine.episode_streams WITH (security_invoker) AS
SELECT stream, window_events, waiting, late, latest_drift, accepted, unmatched, min_support,
       max_span, within, max_size, max_width, max_skew, last_events, drift_block, drift_threshold,
       max_wait
FROM eventmine._episode_stream;
COMMENT ON VIEW eventmine.episode_streams IS 'A row for each episode stream.';
COMMENT ON COLUMN eventmine.episode_streams.stream IS 'The stream''s name.';
COMMENT ON COLUMN eventmine.episode_streams.window_events IS
    'How many events stream_episodes() mines.';
COMMENT ON COLUMN eventmine.episode_streams.waiting IS 'How many rows wait for a cause.';
COMMENT ON COLUMN eventmine.episode_streams.late IS
    'How many rows so far belonged before what had been discarded.';
COMMENT ON COLUMN eventmine.episode_streams.latest_drift IS
    'How far the latest complete block was from the first of its window, from 0 to 1.';
COMMENT ON COLUMN eventmine.episode_streams.accepted IS 'How many rows it has taken so far.';
COMMENT ON COLUMN eventmine.episode_streams.unmatched IS
    'How many rows so far went on without their cause.';
COMMENT ON COLUMN eventmine.episode_streams.min_support IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_span IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.within IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_size IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_width IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_skew IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.last_events IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.drift_block IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.drift_threshold IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_wait IS 'As the stream was created.';

CREATE FUNCTION eventmine.create_episode_stream(
    stream text, min_support bigint, max_span int DEFAULT NULL, within text DEFAULT NULL,
    max_size int DEFAULT 3, max_width int DEFAULT 2, max_skew text DEFAULT NULL,
    last_events bigint DEFAULT NULL, drift_block int DEFAULT NULL,
    drift_threshold float8 DEFAULT 0.5, max_wait bigint DEFAULT NULL
) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_create_episode_stream'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.create_episode_stream IS
    'Makes an empty stream, which keeps the last events that are appended to it.';

CREATE TYPE eventmine.append_events_row AS (
    accepted bigint, waiting bigint, unmatched bigint, late bigint
);
COMMENT ON TYPE eventmine.append_events_row IS 'The row of append_events().';

CREATE FUNCTION eventmine.append_events(
    stream text, source text,
    activity text DEFAULT 'activity', origin text DEFAULT NULL, seq text DEFAULT NULL,
    ts text DEFAULT NULL, sent text DEFAULT NULL, received text DEFAULT NULL,
    clock text DEFAULT NULL, case_id text DEFAULT NULL
) RETURNS SETOF eventmine.append_events_row
    AS 'MODULE_PATHNAME', 'eventmine_append_events'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.append_events IS
    'Adds a source''s rows to a stream, and passes over those that it has had.';

CREATE FUNCTION eventmine.stream_episodes(stream text) RETURNS SETOF eventmine.episodes_row
    AS 'MODULE_PATHNAME', 'eventmine_stream_episodes'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 500;
COMMENT ON FUNCTION eventmine.stream_episodes IS
    'Finds the frequent episodes in a stream''s window.';

CREATE FUNCTION eventmine.drop_episode_stream(stream text) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_drop_episode_stream'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.drop_episode_stream IS 'Removes a stream and its rows.';
