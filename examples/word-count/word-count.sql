SET 'table.exec.state.ttl' = '1 d';

CREATE TABLE sentences (
  pick INT,
  sentence AS CASE pick
    WHEN 1 THEN 'to be or not to be'
    WHEN 2 THEN 'all the world is a stage'
    ELSE 'the rest is silence'
  END
) WITH ('connector' = 'datagen', 'rows-per-second' = '2', 'fields.pick.min' = '1', 'fields.pick.max' = '3');

CREATE TABLE word_counts (word STRING, total BIGINT) WITH ('connector' = 'print');

INSERT INTO word_counts
SELECT word, COUNT(*)
FROM sentences CROSS JOIN UNNEST(SPLIT(sentence, ' ')) AS words (word)
GROUP BY word;
