-- Shows the variants of the table events, and writes its map to the file :dot. :roles holds the
-- arguments after the source.
\echo '-- The most common ways through the process.'
\set ECHO queries
SELECT cases, round(share::numeric, 3) AS share, left(array_to_string(variant, ' > '), 90) AS variant
FROM eventmine.variants('events', :roles)
LIMIT 5;
\echo '-- The process map, in the language of Graphviz.'
SELECT eventmine.process_map('events', :roles) AS map \gset
\set ECHO none
SELECT :'map' \g (format=unaligned tuples_only) :dot
