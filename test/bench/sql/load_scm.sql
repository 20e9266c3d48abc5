-- Reads the SCM log of the RF-GraP paper, ScmLog.csv, from psql's standard input into base_log.
-- The log is by Motahari-Nezhad, Saint-Paul, Casati and Benatallah. There is a copy in
-- github.com/longcheng11/ECA.

CREATE TABLE base_log (
    operation text, requestsize text, responsesize text, rfpid text, service_name text,
    custid text, oid text, invid text, details text, customerid text, shipid text, quoteid text,
    payid text, prizeid text, catalogref text, out text, orderstatus text, ocancelid text,
    catalog text, id int
);
\copy base_log FROM pstdin WITH (FORMAT csv, DELIMITER E'\t', NULL 'Nu', HEADER)
