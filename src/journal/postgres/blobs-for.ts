import type { BlobsOption } from "../s3/settings.js";
import { Blobs } from "./blobs.js";

/** The S3 client is loaded only for a store that has a bucket. */
export async function blobsFor(option: BlobsOption | undefined): Promise<Blobs> {
  return option === undefined ? new Blobs() : new (await import("./bucket-blobs.js")).BucketBlobs(option);
}
