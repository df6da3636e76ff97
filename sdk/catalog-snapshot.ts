import * as pulumi from "@pulumi/pulumi";
import type { Input, Output } from "@pulumi/pulumi";
import { givenProperties, propertiesOf, providerStub } from "./dynamic";
import type { Artifacts } from "./stores";

export interface SharedFileArgs {
  /** A path, or a `file:`, `http(s):`, `s3:` or `hdfs:` URI. Leave it out to give the fields inline. */
  file?: Input<string>;
  /** Default: `flinksql:artifacts`, else a per-user folder. */
  artifacts?: Input<Artifacts>;
  /** The Flink version to check with. Default: `flinksql:flinkVersion`, else that in `FLINK_HOME`, else 1.20.3. */
  flinkVersion?: Input<string>;
}

export interface CatalogSnapshotArgs extends SharedFileArgs {
  /** The catalog's name in SQL. */
  catalogName?: Input<string>;
  /** The current database. */
  databaseName?: Input<string>;
  tables?: Input<CatalogTable[]>;
  /** In any order. */
  views?: Input<CatalogView[]>;
  udfs?: Input<CatalogFunction[]>;
  /** Jars with which to check the connectors and functions of entries that no job uses. A job names its own. */
  dependencies?: Input<Input<string>[]>;
}

export interface CatalogEntry {
  name: string;
  /** Default: the snapshot's `databaseName`. */
  database?: string;
}

export interface CatalogTable extends CatalogEntry {
  comment?: string;
  columns: CatalogColumn[];
  primaryKey?: { columnNames: string[]; constraintName?: string; enforced?: boolean };
  watermark?: { rowtimeColumn: string; expression: string };
  partitionKeys?: string[];
  /** The connector's options. They may hold `${name}` and `${secret:name}`. */
  options: Record<string, Input<string>>;
}

export interface CatalogColumn {
  name: string;
  /** Any Flink SQL type. A computed column needs none. */
  type?: string;
  nullable?: boolean;
  comment?: string;
  isComputed?: boolean;
  computedExpr?: string;
  isMetadata?: boolean;
  metadataKey?: string;
  virtual?: boolean;
}

export interface CatalogView extends CatalogEntry {
  expandedQuery: string;
  comment?: string;
}

export interface CatalogFunction extends CatalogEntry {
  className: string;
  kind?: "SCALAR" | "TABLE" | "AGGREGATE";
  functionLanguage?: "JAVA" | "PYTHON";
  /** Names a jar among the job's dependencies. */
  jarRef?: string;
  description?: string;
}

const provider = providerStub("CatalogSnapshot");

/** Tables, views and functions that jobs share. A change restarts only the jobs that use a changed entry. */
export class CatalogSnapshot extends pulumi.dynamic.Resource {
  /** Names the content, for jobs. */
  declare readonly reference: Output<string>;

  constructor(name: string, args: CatalogSnapshotArgs, options?: pulumi.CustomResourceOptions) {
    const properties = propertiesOf(name, args, ["reference"]);
    super(provider, name, properties, options, "flink", "CatalogSnapshot");
    givenProperties.set(this, properties);
  }
}
