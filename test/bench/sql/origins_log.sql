-- Makes :table, of :events rows of 20 activities on :origins origins. It is the same on every run.
-- In each 100 rows, the first :concurrent run side by side, and one in :one_in of those receives a
-- message that another origin has just sent. Each of the rest hears from the row before it.

\ir draw.sql

CREATE TABLE :"table" AS
WITH drawn AS (
    SELECT id, pg_temp.draw(id, 8, :origins) AS host,
           CASE WHEN id % 100 >= :concurrent THEN id - 1
                -- More than that, since those that would hear from their own origin do not.
                WHEN pg_temp.draw(id, 9, :one_in * (:origins - 1)) < :origins
                THEN id - 1 - pg_temp.draw(id, 10, 4) END AS sender
    FROM generate_series(1, :events) id
), linked AS (
    SELECT id, host,
           CASE WHEN sender > 0 AND pg_temp.draw(sender, 8, :origins) <> host
                THEN sender END AS received
    FROM drawn
)
SELECT 'h' || host AS origin, row_number() OVER (PARTITION BY host ORDER BY id) AS seq, id AS ts,
       'e' || pg_temp.draw(id, 7, 20) AS activity, sent, received
FROM linked LEFT JOIN (SELECT DISTINCT received AS sent FROM linked) messages ON sent = id
ORDER BY id;
