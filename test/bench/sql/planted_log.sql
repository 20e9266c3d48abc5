-- Makes :table, of :events rows on 4 origins. It is the same on every run.
-- Each 20 rows hold one of :chains chains, 'ask3 -> work3 -> answer3' for one, whose steps pass a
-- message from origin to origin. The other rows are noise, of 200 activities.

\ir draw.sql

CREATE TABLE :"table" AS
SELECT 'h' || coalesce((chain + step) % 4, pg_temp.draw(id, 14, 4)) AS origin, id AS seq,
       coalesce(name || chain, 'noise' || pg_temp.draw(id, 15, 200)) AS activity,
       CASE WHEN step < 2 THEN id END AS sent, CASE WHEN step > 0 THEN id - 2 END AS received
FROM (SELECT id, pg_temp.draw(id / 20, 13, :chains) AS chain
      FROM generate_series(0, :events - 1) id) drawn
LEFT JOIN (VALUES (0, 'ask'), (1, 'work'), (2, 'answer')) steps (step, name) ON id % 20 = 2 * step
ORDER BY id;
