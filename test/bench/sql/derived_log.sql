-- Makes :table from a query over the rows of :source, in their order.
CREATE TABLE :table AS SELECT :columns FROM :source AS source;
