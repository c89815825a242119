// Compiles off the page's thread. After a trap it starts over with a new instance.

import { messageOf } from "../words";
import { CompilerInstance } from "./instance";
import type { Edition } from "./modules";
import type { Build, Job, Reply, View } from "./protocol";

/**
 * An engine translates each of the compiler's functions at its first call. That is not mirl's time, so an input as
 * short as this is compiled again if it was as slow as that.
 */
const [SHORT_INPUT, SLOW_MS] = [16 << 10, 4];

const instances: Partial<Record<Edition, CompilerInstance>> = {};
let last: { revision: number; build: Build } | undefined;

function perform({ edition, compiler, revision, input, settings, query }: Job): Reply {
  const instance = (instances[edition] ??= new CompilerInstance(compiler));
  if (last?.revision !== revision) {
    let build = instance.compile(input, settings);
    if (input.length <= SHORT_INPUT && build.milliseconds >= SLOW_MS)
      build = instance.compile(input, settings);
    last = { revision, build };
  }
  return { build: last.build, view: query && ({ view: query.view, answer: instance.answer(query) } as View) };
}

onmessage = ({ data }: MessageEvent<Job>) => {
  try {
    postMessage(perform(data));
  } catch (error) {
    const panic = error instanceof WebAssembly.RuntimeError && instances[data.edition]?.panicMessage();
    instances[data.edition] = last = undefined;
    postMessage({ failure: `The compiler crashed, which is a fault in mirl: ${panic || messageOf(error)}` });
  }
};
