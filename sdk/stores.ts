import type { Input } from "@pulumi/pulumi";

/** Where artifacts and the journal are kept: a folder, an `s3://` or `hdfs://` URI, or one of those with settings. */
export type Artifacts = string | StoreArgs;

export interface StoreArgs {
  /** A folder, or a URI such as `s3://lake/flink` or `hdfs://warehouse/flink`. */
  uri: Input<string>;
  /** How to reach S3, for this URI and the job's other `s3://` URIs. */
  s3?: Input<S3Args>;
  /** How to reach HDFS, for this URI and the job's other `hdfs://` URIs. */
  hdfs?: Input<HdfsArgs>;
}

/** Credentials come from the standard AWS chain: the environment, a profile, single sign-on or a role. */
export interface S3Args {
  /** The URL of an S3-compatible server, such as `http://minio:9000`. Default: `AWS_ENDPOINT_URL`, else Amazon S3. */
  endpoint?: Input<string>;
  /** Puts the bucket in the URL's path, not in its host name. Default: true with a custom endpoint. */
  pathStyle?: Input<boolean>;
  /** Default: the AWS configuration's region, else `us-east-1`. */
  region?: Input<string>;
  /** A profile of the AWS configuration. */
  profile?: Input<string>;
}

export interface HdfsArgs extends HadoopAccessArgs {
  /**
   * The HTTP address of each NameNode, or of an HttpFS gateway: `["http://nn1:9870", "http://nn2:9870"]`.
   * Default: those in Hadoop's configuration, else port 9870 of the URI's host.
   */
  webUrls?: Input<Input<string>[]>;
  /** A WebHDFS delegation token in its URL form, used in place of a user name or Kerberos. Pass it as a secret. */
  delegationToken?: Input<string>;
}

/** How to reach any of Hadoop's services. */
export interface HadoopAccessArgs {
  /** The folder of Hadoop's client configuration, such as core-site.xml. Default: `HADOOP_CONF_DIR`. */
  confDir?: Input<string>;
  /** The user name, on a cluster without Kerberos. Default: `HADOOP_USER_NAME`, else the login name. */
  user?: Input<string>;
  /** A keytab to log in with. Without one, a cluster that asks for Kerberos gets the ticket cache's ticket. */
  kerberos?: Input<KeytabArgs>;
  /** The PEM text of the authority to trust for `https` addresses. */
  certificateAuthority?: Input<string>;
}

export interface KeytabArgs {
  /** The principal to log in as, such as `etl@EXAMPLE.COM`. */
  principal: Input<string>;
  /** The path of its keytab on this machine. */
  keytab: Input<string>;
}
