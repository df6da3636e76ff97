name: word-count
description: The quick start, a word count on a local Flink cluster
runtime: nodejs
main: examples/word-count/
