-- Makes :table, of :cases requests over :origins origins. It is the same on every run.
-- A request has ten events: a front end calls two services at once, and waits for both.
-- A hundred requests are under way at a time.

\ir draw.sql

CREATE TABLE :"table" AS
SELECT request AS case_id, 'h' || (pg_temp.draw(request, 11, :origins) + hop) % :origins AS origin,
       step AS seq, request + 10 * step AS ts,
       name || pg_temp.draw(10 * request + step, 12, 2) AS activity,
       4 * request + sends AS sent, 4 * request + receives AS received
FROM generate_series(1, :cases) request,
     (VALUES (1, 0, 'accept', NULL, NULL), (2, 0, 'call', 0, NULL), (3, 0, 'ask', 1, NULL),
             (4, 1, 'read', NULL, 0), (5, 2, 'check', NULL, 1), (6, 1, 'return', 2, NULL),
             (7, 2, 'allow', 3, NULL), (8, 0, 'collect', NULL, 2), (9, 0, 'merge', NULL, 3),
             (10, 0, 'reply', NULL, NULL)) steps (step, hop, name, sends, receives)
ORDER BY ts, request;
