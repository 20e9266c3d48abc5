-- The worked example of "Efficient Event Correlation over Distributed Systems".
CREATE TABLE paper (id text, a1 text, a2 text, a3 text, a4 text, a5 text);
INSERT INTO paper VALUES
    ('e1', 'C2', 'C1', 'C2', 'C5', 'C6'),
    ('e2', 'C2', 'C2', 'C4', 'C4', 'C6'),
    ('e3', 'C1', 'C1', 'C2', 'C5', 'C7'),
    ('e4', 'C3', 'C2', 'C4', 'C4', 'C6');

-- 3/4, 2/3 and 1/4
SELECT eventmine.distinct_ratio(a1), eventmine.shared_ratio(a1, a2), eventmine.pi_ratio(a1, a2)
FROM paper;

SELECT * FROM eventmine.attribute_profile('paper');
SELECT * FROM eventmine.c2mb('paper', '{a1,a2,a3}');

-- <e1, e2>, <e3> and <e4>; then all four in one
SELECT * FROM eventmine.process_instances('paper', 'a1');
SELECT * FROM eventmine.process_instances('paper', 'a1 = a2');
SELECT * FROM eventmine.rule_stats('paper', 'a1 = a1');
SELECT * FROM eventmine.correlate('paper', 'a1 = a3');

-- With alpha and beta at 0.5, a1 = a2 is interesting.
SELECT * FROM eventmine.correlation_rules('paper', alpha => 0.5, only_interesting => false);
SELECT rule FROM eventmine.correlation_rules('paper', alpha => 0.5);
SELECT rule FROM eventmine.correlation_rules('paper', alpha => 0.7, only_interesting => false);

SELECT * FROM eventmine.correlation_plan('paper', groups => 1, alpha => 0.6);

-- Key rules go to the group with the fewest cells.
SELECT * FROM eventmine.correlation_plan('paper', groups => 2, attributes => '{a1,a2,a5}');

DROP TABLE paper;
