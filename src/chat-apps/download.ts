/** A response's body. Past `most` bytes it throws, without reading the rest. */
export async function readAtMost(response: Response, most: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > most) throw new Error(`The file is over ${Math.round(most / 1e6)} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
