-- Makes :table from :source and two more columns. In both, one value holds half the events, so it
-- weighs on two key rules and a reference rule.

CREATE TABLE :"table" AS
SELECT (event).*,
       CASE WHEN n % 2 = 0 THEN 'anonymous' ELSE 'V' || n / 16 END AS visit_id,
       CASE WHEN n % 2 = 0 THEN 'anonymous' ELSE 'V' || n / 16 - 1 END AS previous_visit_id
FROM (SELECT event, row_number() OVER (ORDER BY ctid) AS n FROM :"source" event) numbered;
