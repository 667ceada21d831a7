// Content-defined chunking, as in FastCDC: a cut depends only on the bytes just before it, so an insertion changes the
// chunks around it and no others.
import { createHash } from "node:crypto";

const MIN_BYTES = 16 * 1024;
const MAX_BYTES = 256 * 1024;
/** A cut falls where the top 14 bits of the rolling hash are zero, on average 16 KB past the minimum. */
const CUT_SHIFT = 18;
/** A fixed random number for each byte value. With others, no chunk would match those that are stored. */
const GEAR = Int32Array.from({ length: 256 }, (_, byte) =>
  createHash("sha256").update(Buffer.of(byte)).digest().readInt32BE(),
);

export interface Chunk {
  bytes: Buffer;
  digest: string;
}

/** The chunks of some content, a batch for each block that is read. */
export async function* chunksOf(blocks: AsyncIterable<Buffer>): AsyncGenerator<Chunk[]> {
  let rest: Buffer = Buffer.alloc(0);
  function cutDownTo(length: number): Chunk[] {
    const chunks: Chunk[] = [];
    while (rest.length > length) {
      const bytes = rest.subarray(0, firstCut(rest));
      rest = rest.subarray(bytes.length);
      chunks.push({ bytes, digest: createHash("sha256").update(bytes).digest().toString("base64url", 0, 18) });
    }
    return chunks;
  }
  for await (const block of blocks) {
    rest = Buffer.concat([rest, block]);
    yield cutDownTo(MAX_BYTES);
  }
  yield cutDownTo(0);
}

function firstCut(bytes: Buffer): number {
  const end = Math.min(bytes.length, MAX_BYTES);
  let hash = 0;
  for (let at = MIN_BYTES; at < end; at++) {
    hash = ((hash << 1) + (GEAR[bytes[at] as number] as number)) | 0;
    if (hash >>> CUT_SHIFT === 0) return at + 1;
  }
  return end;
}
