name: warehouse
description: Orders from Kafka, through three layers, into PostgreSQL
runtime: nodejs
