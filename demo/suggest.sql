-- Suggests the case id of the table events, and shows its first instances.
\echo '-- Which rule is the case id? The score is the order that it reveals, in bits for each event.'
\set ECHO queries
CREATE TABLE suggestions AS SELECT * FROM eventmine.suggest_cases('events', max_rules => 5);
SELECT rank, rule, round(score::numeric, 2) AS score, instances,
       round(coverage::numeric, 2) AS coverage, activity, ts
FROM suggestions;
\set ECHO none

SELECT count(*) > 0 AS found, quote_literal(min(rule)) AS rule,
       quote_literal(min(activity)) AS activity, quote_nullable(min(ts)) AS ts
FROM suggestions WHERE rank = 1 \gset

\if :found
    \echo '-- The first instances of the best rule.'
    \set ECHO queries
SELECT instance, size, left(array_to_string(events, ' > '), 80) AS activities
FROM eventmine.process_instances('events', :rule,
                                 event_id => :activity, ts => :ts)
LIMIT 5;
\endif
