-- Makes :table, of :events messages in threads of sixteen. Each of twelve columns names, in about
-- half of the events, a message of the same thread, and never one twice. So every pair of them is
-- a reference rule, and thread_id is the only key rule.

SELECT format(
    'CREATE TABLE %I AS SELECT ''T'' || id / 16 AS thread_id, %s FROM generate_series(0, %s) id',
    :'table',
    string_agg(
        format('CASE WHEN hashint4extended(id, %1$s) & 1 = 0'
               ' THEN ''M'' || id / 16 * 16 + (id + %1$s) %% 16 END AS ref_%1$s', n),
        ', ' ORDER BY n),
    :events - 1)
FROM generate_series(1, 12) n
\gexec
