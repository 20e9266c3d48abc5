-- A log of :events events with the shape of BPI Challenge 2012's: 24 activities, cases of 20 events
-- on average that lie one after another, and waits from milliseconds to weeks.
SELECT setseed(0);

CREATE TABLE IF NOT EXISTS :"table" AS
WITH drawn AS (
    SELECT n, random() < 0.05 AS starts_case, floor(random() ^ 2 * 5)::int AS stride,
           interval '1 ms' * exp(random() * 21) AS wait
    FROM generate_series(1, :events) n
), cased AS (
    SELECT *, count(*) FILTER (WHERE starts_case) OVER (ORDER BY n) AS case_id FROM drawn
)
SELECT case_id, (row_number() OVER w)::int AS seq,
       rpad('Step ' || sum(stride) OVER w % 24, 10 + (sum(stride) OVER w % 24)::int / 2, '.') AS activity,
       timestamptz '2011-10-01 00:00Z' + case_id * interval '15 min' + sum(wait) OVER w AS ts
FROM cased
WINDOW w AS (PARTITION BY case_id ORDER BY n)
ORDER BY n;

VACUUM ANALYZE :"table";
