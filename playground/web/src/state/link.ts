// A state as the fragment of a URL, which no server sees: a version, a dot, and the state in zlib's format and base64.

import { count, mebibytes } from "../words";
import { fromBase64, toBase64 } from "./base64";
import { deserialise, MAX_INPUT, serialise, type State } from "./state";

const PREFIX = "#1.";
/** Firefox opens no URL above 1 MiB. */
const MAX_CHARACTERS = 1_000_000;
const MAX_INFLATED_BYTES = 4 * MAX_INPUT;

/** Throws if the state is too large for a link. */
export async function toFragment(state: State): Promise<string> {
  const bytes = serialise(state);
  if (bytes.length > MAX_INFLATED_BYTES) {
    throw new Error(`a link holds at most ${mebibytes(MAX_INFLATED_BYTES)} before compression`);
  }
  const deflated = new Blob([bytes]).stream().pipeThrough(new CompressionStream("deflate"));
  const fragment = PREFIX + toBase64(await collect(deflated));
  if (fragment.length > MAX_CHARACTERS) {
    throw new Error(
      `it would have ${count(fragment.length, "character")}, and the limit is ${count(MAX_CHARACTERS, "character")}`,
    );
  }
  return fragment;
}

/** Throws, with the reason in words, if the fragment holds no state. */
export async function fromFragment(fragment: string): Promise<State> {
  if (!fragment.startsWith(PREFIX)) throw new Error("it is not of this version of the playground");
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      size += chunk.length;
      if (size > MAX_INFLATED_BYTES) next.error();
      else next.enqueue(chunk);
    },
  });
  try {
    const deflated = inSlices(fromBase64(fragment.slice(PREFIX.length)));
    return deserialise(
      await collect(deflated.pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded)),
    );
  } catch (cause) {
    const isTooLarge = size > MAX_INFLATED_BYTES;
    throw new Error(
      isTooLarge ? `it holds more than ${mebibytes(MAX_INFLATED_BYTES)}` : "it is damaged or cut short",
      { cause },
    );
  }
}

/** Each chunk is inflated whole, to at most about a thousand times its size, so the chunks are small. */
function inSlices(bytes: Uint8Array<ArrayBuffer>): ReadableStream<BufferSource> {
  let at = 0;
  return new ReadableStream({
    pull(next) {
      if (at < bytes.length) next.enqueue(bytes.subarray(at, (at += 4096)));
      else next.close();
    },
  });
}

async function collect(stream: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
