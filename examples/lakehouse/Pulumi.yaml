name: lakehouse
runtime: nodejs
description: Orders from MySQL, joined with customers from PostgreSQL, into Iceberg and Paimon.
