config:
  flinksql:promoteFrom: staging
  flinksql:target:
    session:
      url: https://flink.example.com
  flinksql:artifacts: s3://example-lake/flink/prod
  flinksql:variables:
    stage: prod
    kafka: kafka.example.com:9092
    postgres: postgres.example.com:5432
  flinksql:config:
    state.backend.type: rocksdb
    execution.checkpointing.incremental: true
