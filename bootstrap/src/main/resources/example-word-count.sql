-- Counts the words of random sentences, and prints each new count.
CREATE TABLE source_table (
  sentence STRING
) WITH (
  'connector' = 'datagen',
  'rows-per-second' = '2',
  'fields.sentence.length' = '2'
);

CREATE TABLE sink_table (
  word STRING,
  total BIGINT
) WITH (
  'connector' = 'print'
);

INSERT INTO sink_table
SELECT word, COUNT(*) AS total
FROM source_table
CROSS JOIN UNNEST(SPLIT('hello flink ' || sentence, ' ')) AS words (word)
GROUP BY word;
