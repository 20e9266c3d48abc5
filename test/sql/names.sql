-- Whatever a column is called, it is only a name, and rules about it read back.
CREATE TABLE t (
    "Order ID" int, "größe" int, "a""b" int, "and" int, "x; DROP TABLE t" int,
    "case:concept:name" int, "a.b" int, a int, b int, "a = b" int
);
INSERT INTO t VALUES (1, 11, 21, 31, 41, 51, 61, 71, 71, 81), (1, 11, 21, 31, 41, 51, 61, 72, 73, 81);

SELECT '<' || rule || '>' AS rule, attribute_a, found.instances, again.instances AS again,
       again.correlated_events
FROM eventmine.correlation_rules('t') AS found, eventmine.rule_stats('t', rule) AS again;

-- A column's exact name comes first, and case is ignored last.
SELECT rule, correlated_events
FROM unnest('{"a = b","a=b","Order ID","\"order id\"","a.b OR a","A and B"}'::text[]) AS rule,
     eventmine.rule_stats('t', rule);

DROP TABLE t;
