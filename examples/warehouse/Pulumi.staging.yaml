config:
  flinksql:target:
    session:
      url: https://flink.staging.example.com
  flinksql:artifacts: s3://example-lake/flink/staging
  flinksql:variables:
    stage: staging
    kafka: kafka.staging.example.com:9092
    postgres: postgres.staging.example.com:5432
