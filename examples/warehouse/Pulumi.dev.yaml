# On this machine: the local cluster, and a folder for the artifacts.
config:
  flinksql:variables:
    stage: dev
    kafka: 127.0.0.1:9092
    postgres: 127.0.0.1:5432
  flinksql:config:
    execution.checkpointing.interval: 5 s
