import { LoopwrightError } from "../errors.js";

interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** `s3://bucket/prefix?endpoint=…&region=…`, alone or with credentials to use in place of the standard variables. */
export type BlobsOption = string | ({ url: string } & Credentials);

export interface BucketSettings {
  /** `s3://bucket/prefix`. */
  name: string;
  /** The bucket's URL, ending in a slash. */
  root: string;
  /** Empty, or ending in a slash. */
  prefix: string;
  region: string;
  credentials: Credentials;
}

const FORM = "Write s3://bucket/prefix, with ?endpoint=https://host:port for a server other than Amazon's.";
const WORD = /^[\w-][\w.-]*$/;

/** No message quotes the setting, in which someone may have put a key. */
const invalid = (why: string): LoopwrightError => new LoopwrightError("INVALID_OPTION", `blobs: ${why}`);

function credentialsOf(option: BlobsOption, env: NodeJS.ProcessEnv): Credentials {
  const given =
    typeof option === "string"
      ? [env.AWS_ACCESS_KEY_ID, env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN]
      : [option.accessKeyId, option.secretAccessKey, option.sessionToken];
  const [accessKeyId, secretAccessKey, sessionToken] = given.map((value) =>
    typeof value === "string" ? value.trim() : "",
  );
  const names =
    typeof option === "string" ? "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" : "accessKeyId and secretAccessKey";
  if (!accessKeyId || !secretAccessKey) throw invalid(`set ${names}. Credentials are looked for nowhere else.`);
  if (/[^!-~]/.test(`${accessKeyId}${sessionToken}`))
    throw invalid("the access key's id or the session token has a space or a character that is not ASCII.");
  return { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined };
}

function rootOf(bucket: string, region: string, endpoint: string | undefined, style: string | null): string {
  const amazon = `https://s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  const url = URL.canParse(endpoint ?? amazon) ? new URL(endpoint ?? amazon) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash)
    throw invalid("the endpoint must be like https://host:port.");
  if (style !== null && style !== "path" && style !== "host") throw invalid("style must be path or host.");
  const path = url.pathname.replace(/\/*$/, "/");
  // Amazon's certificate does not cover a name with a dot in it.
  const inHost = style === null ? !endpoint && !bucket.includes(".") : style === "host";
  const root = inHost ? `${url.protocol}//${bucket}.${url.host}${path}` : `${url.origin}${path}${bucket}/`;
  if (!URL.canParse(root)) throw invalid("style=host needs an endpoint that has a name, not an address.");
  return root;
}

export function bucketSettings(option: BlobsOption, env = process.env): BucketSettings {
  const written: unknown = typeof option === "string" ? option : option?.url;
  const [, place, query] = /^s3:\/\/([^?]*)(?:\?(.*))?$/i.exec(typeof written === "string" ? written.trim() : "") ?? [];
  if (place === undefined) throw invalid(`this is not an s3:// URL. ${FORM}`);
  if (place.includes("@"))
    throw invalid("credentials do not go in the URL. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
  const [bucket = "", ...folders] = place.replace(/\/+$/, "").split("/");
  if (![bucket, ...folders].every((word) => WORD.test(word)))
    throw invalid(`the bucket and the prefix may have only letters, digits and . _ - between slashes. ${FORM}`);
  const parameters = new URLSearchParams(query);
  if ([...parameters.keys()].some((name) => !["endpoint", "region", "style"].includes(name)))
    throw invalid("the URL takes only the parameters endpoint, region and style.");
  // An empty one is a variable that was not set, and must not send data to Amazon in place of the server that was meant.
  if ([...parameters.values()].includes("")) throw invalid("a parameter of the URL is empty.");
  const region = parameters.get("region") || env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";
  if (!/^[\w-]+$/.test(region)) throw invalid("the region must be like eu-west-1.");
  const endpoint = parameters.get("endpoint") || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  return {
    name: `s3://${[bucket, ...folders].join("/")}`,
    root: rootOf(bucket, region, endpoint, parameters.get("style")),
    prefix: folders.map((folder) => `${folder}/`).join(""),
    region,
    credentials: credentialsOf(option, env),
  };
}

/** What must be kept out of the journal and the log. */
export function bucketSecrets(option: BlobsOption | undefined): string[] {
  if (option === undefined) return [];
  const { secretAccessKey, sessionToken } = credentialsOf(option, process.env);
  return sessionToken ? [secretAccessKey, sessionToken] : [secretAccessKey];
}
