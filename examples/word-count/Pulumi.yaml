name: word-count-example
description: A word count on a local Flink cluster
runtime: nodejs
